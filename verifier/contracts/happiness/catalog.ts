import { TOPICS } from "./rules/index.js";

export const CATALOG = {
  name: "happiness",
  title: "Agent Happiness v0",
  sha256: "40e73c8d65a083c0ff56365f5c5fffcd81c56c94ef813aabee7db146e6ec3112",
  clauses: TOPICS.flatMap(({ clauses }) => clauses),
};
