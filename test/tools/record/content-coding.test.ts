import { gzipSync } from "node:zlib";
import t from "tap";
import { toExchange } from "../../../verifier/formats/entry.js";
import { harEntryOf } from "../../../verifier/tools/record/har-entry.js";

const TEXT = '{"token":"a-secret-of-some-length"}';

function entryWith(body, cutShort?) {
  const reply = { status: 200, headers: [["content-encoding", "gzip"]], body, cutShort };
  const url = "https://tenant.example/";
  return harEntryOf({ startedAt: 0, durationMs: 1, method: "GET", url, headers: [], reply });
}

t.test("a reply that stays compressed is left out, since it could hide a credential", async (t) => {
  for (const [cutShort, error] of [
    ["aborted", "aborted"],
    [undefined, "could not be decompressed"],
  ]) {
    const entry = entryWith(gzipSync(TEXT).subarray(0, -4), cutShort);
    t.has(entry.response, { content: { text: "" }, _error: error });
    t.equal(toExchange(entry, {}).reply.body.state, "damaged");
  }
});

t.test("text that is only labelled as compressed stays", async (t) => {
  t.equal(entryWith(TEXT).response.content.text, TEXT);
});
