import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { scratchFolder } from "../cli/run.js";

export const VOUCHERS = resolve("examples/plugin/vouchers.mjs");
export const CAPTURE = resolve("examples/plugin/vouchers.jsonl");

/** The bundle, which shares no object or class with the source that these tests run. */
const INTERFACE = pathToFileURL(resolve("dist/contract.js")).href;

export function saved(t, text, name = "own.mjs") {
  const path = join(scratchFolder(t), name);
  writeFileSync(path, text.replace("wireproof/contract", INTERFACE));
  return path;
}

/** The example, with one piece of its text changed. */
export function changed(t, from, to) {
  const text = readFileSync(VOUCHERS, "utf8");
  if (text.replace(from, to) === text) throw new Error(`the example has no ${from}`);
  return saved(t, text.replace(from, to));
}

/** A plug-in named `own`, which takes every exchange and has one clause. `members` is source text. */
export function plugin(t, members = "", check = "() => PASS") {
  return saved(
    t,
    `import { breach, defineContract, eventOf, inputRule, PASS, Scope } from "wireproof/contract";
const scope = new Scope();
export default defineContract({
  name: "own",
  clauses: [{ id: "own.a", summary: "A.", sources: ["1"], rules: [scope.always("client", ${check})] }],
  recognise: () => true,
  decode: (exchange, audit) => audit.judge(scope, { ...eventOf(exchange, { kind: "k" }), exchange, audit }),
  ${members}
});`,
  );
}
