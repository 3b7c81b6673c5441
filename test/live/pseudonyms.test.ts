import t from "tap";
import { toExchange } from "../../verifier/capture/entry.js";
import { harEntryOf } from "../../verifier/live/har-entry.js";
import { Pseudonyms } from "../../verifier/live/pseudonyms.js";
import { CREDENTIAL_CASES } from "./credential-cases.js";

const message = ({ headers = {}, body = "" } = {}) => ({ headers: Object.entries(headers), body });

for (const { name, request, reply, check } of CREDENTIAL_CASES) {
  t.test(name, async (t) => {
    const start = { startedAt: 0, durationMs: 1, method: "POST", url: "https://tenant.example/" };
    const entry = new Pseudonyms().apply(
      harEntryOf({ ...start, ...message(request), reply: { status: 200, ...message(reply) } }),
    );
    t.notMatch(JSON.stringify(entry), /hush/);
    check(t, toExchange(entry, {}));
  });
}
