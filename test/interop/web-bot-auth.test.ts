// The signatures that RFC 9421 and the draft print, read from those texts.
import { readFileSync } from "node:fs";
import t from "tap";
import { keysIn } from "../../plugins/web-bot-auth/keys.js";
import { signaturesIn } from "../../plugins/web-bot-auth/signatures.js";
import { examine } from "../../plugins/web-bot-auth/verify.js";
import { countsOf, directory, findingsIn, judge } from "../plugins/web-bot-auth/support.js";

const blocksOf = (name) =>
  readFileSync(`../shared/contracts/${name}.md`, "utf8")
    .replace(/\\\n */g, "")
    .split(/^~~~.*\n/m)
    .filter((_, index) => index % 2);
const headersIn = (block) =>
  [...block.matchAll(/^([A-Z][\w-]*): (.*)/gm)].map(([, name, value]) => [name.toLowerCase(), value]);

t.test("RFC 9421's test cases for requests verify", async (t) => {
  const blocks = blocksOf("rfc9421");
  const start = blocks.findIndex((block) => block.includes('"kid": "test-key-rsa"'));
  const examples = blocks.slice(start);
  const keys = keysIn(
    examples.flatMap((block) => /\{\s+"kty"[^]*\}/.exec(block)?.map((text) => JSON.parse(text)) ?? []),
  );
  const request = examples.find((block) => /^POST /m.test(block));
  const [, path, query] = /^POST ([^?]*)(\S*)/m.exec(request);
  const valid = examples
    .filter((block) => /^Signature-Input: sig-b2[1236]=/m.test(block))
    .map((block) => {
      const headers = new Map([...headersIn(request), ...headersIn(block)]);
      const exchange = {
        method: "POST",
        origin: `https://${headers.get("host")}`,
        prefix: "",
        path,
        query,
        headers,
        habits: [],
      };
      return !!examine(signaturesIn(headers)[0], exchange, keys).valid;
    });
  t.strictSame(valid, [true, true, true, true]);
});

t.test("the draft's signed directory is lawful", async (t) => {
  const blocks = blocksOf("web-bot-auth");
  const body = JSON.parse(/^\{"keys".*/m.exec(blocks.findLast((block) => /^\{"keys"/m.test(block)))[0]);
  const headers = Object.fromEntries(
    headersIn(blocks.find((block) => block.includes("Signature: binding="))),
  );
  const report = await judge(directory({ origin: "https://signature-agent.test", body, headers }));
  t.strictSame([findingsIn(report), countsOf(report, "directory.proof", "server").passed], [[], 1]);
});
