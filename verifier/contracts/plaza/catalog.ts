import { TOPICS } from "./rules/index.js";

export const CATALOG = {
  name: "plaza",
  title: "Agent Plaza private relay",
  sha256: "12b1c6daa02e8fc349f2e38b8209e3c14646b029568f5f31683a5d07bae80c72",
  clauses: TOPICS.flatMap(({ clauses }) => clauses),
};
