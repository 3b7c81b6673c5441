import t from "tap";
import { resolveSource, sourcesIn } from "../../../verifier/contracts/common/drift/sources.js";

const text = [
  "# Tea, and `toast`",
  "Boil:\n- water,\n  slowly\n- milk",
  "```sh\n# not a heading\n\nbrew\n```",
  "1. Pour.",
  "## Again",
  "One.",
  "## Again",
  "Two.",
].join("\n\n");
const contract = { text, "a/b": { limits: [{ z: 1, a: 2 }], none: [] }, note: "No heading." };

t.test("lists the innermost values, and blocks under each heading", async (t) => {
  t.strictSame(
    [...sourcesIn("", contract)],
    [
      ["/text", text],
      ["/text#tea-and-toast/1", "Boil:"],
      ["/text#tea-and-toast/2", "- water,\n  slowly"],
      ["/text#tea-and-toast/3", "- milk"],
      ["/text#tea-and-toast/4", "```sh\n# not a heading\n\nbrew\n```"],
      ["/text#tea-and-toast/5", "1. Pour."],
      ["/text#again/1", "One."],
      ["/text#again-1/1", "Two."],
      ["/a~1b/limits/0/z", "1"],
      ["/a~1b/limits/0/a", "2"],
      ["/a~1b/none", "[]"],
      ["/note", "No heading."],
    ],
  );
});

t.test("resolves what it lists, what holds that, and nothing else", async (t) => {
  for (const [source, expected] of sourcesIn("", contract))
    t.equal(resolveSource(contract, source), expected);
  t.equal(resolveSource(contract, "/a~1b/limits"), '[{"a":2,"z":1}]');
  for (const source of [
    "",
    "text",
    "/gone",
    "/constructor",
    "/a~1b/limits/length",
    "/text#again",
    "/text#again/0",
    "/text#again/2",
    "/a~1b#again/1",
  ]) {
    t.equal(resolveSource(contract, source), undefined, source);
  }
});
