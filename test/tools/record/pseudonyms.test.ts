import t from "tap";
import { harEntryOf } from "../../../verifier/tools/record/har-entry.js";
import { describeSigned, Pseudonyms } from "../../../verifier/tools/record/pseudonyms.js";
import { exchangeOf } from "../../../verifier/tools/record/recorder.js";
import { CREDENTIAL_CASES } from "./credential-cases.js";

const message = ({ headers = {}, body = "" } = {}) => ({ headers: Object.entries(headers), body });

for (const { name, query = "", request, reply, check } of CREDENTIAL_CASES) {
  t.test(name, async (t) => {
    const start = { startedAt: 0, durationMs: 1, method: "POST", url: `https://tenant.example/${query}` };
    const entry = new Pseudonyms().apply(
      harEntryOf({ ...start, ...message(request), reply: { status: 200, ...message(reply) } }),
    );
    t.notMatch(JSON.stringify(entry), /hush/);
    check(t, exchangeOf(entry, 1));
    t.strictSame(new Pseudonyms().apply(entry), entry, "a second pass changes nothing");
  });
}

t.test(
  "the last lines count signed exchanges, and those with a credential under the signature",
  async (t) => {
    const pseudonyms = new Pseudonyms();
    const start = { startedAt: 0, durationMs: 1, method: "POST", url: "https://tenant.example/" };
    for (const body of ['{"enabled":true}', '{"unheard_of":"0a1b2c3d4e5f6a7b8c9d"}']) {
      const entry = pseudonyms.apply(harEntryOf({ ...start, headers: [["x-agent-sig", "AAAA"]], body }));
      t.equal(entry.request.postData.text, body);
    }
    t.match(describeSigned(pseudonyms), [
      /under a signature stay.* 2 exchanges\.$/,
      /^Take care.* 1 exchange,/,
    ]);
  },
);

t.test("a health reply keeps what the rules read, and no more", async (t) => {
  const body = JSON.stringify({
    third_party_intake: true,
    database: "postgres://app:hush@db/x",
    cookie: "a=1; b=hush",
  });
  const request = { startedAt: 0, durationMs: 1, method: "GET", url: "https://tenant.example/api/health" };
  const entry = harEntryOf({ ...request, headers: [], reply: { status: 200, headers: [], body } });
  const { text } = new Pseudonyms().apply(entry).response.content;
  t.notMatch(text, "hush");
  t.has(JSON.parse(text), { third_party_intake: true });
});
