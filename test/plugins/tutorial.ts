import { readFileSync } from "node:fs";

const page = readFileSync("docs/plugins.md", "utf8");
const blocks = (language) =>
  [...page.matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, "g"))].map(([, text]) => text);
const [clauses, state, contract, till, test] = blocks("js");

/** What a reader of the tutorial types. */
export const FILES = {
  "vouchers.mjs": [clauses, state, contract].join("\n"),
  "till.mjs": till,
  "vouchers.test.mjs": test,
};
export const COMMANDS = blocks("sh").flatMap((block) => block.trim().split("\n"));
