// A pseudonym may stand for a key or a private text that no tag shows. Such a request must not pass the search for leaks.
import t from "tap";
import { Stage } from "../../../fixtures/happiness/stage.js";
import { harFile } from "../../../fixtures/har.js";
import { audit } from "../../../verifier/audit.js";
import { Pseudonyms } from "../../../verifier/tools/record/pseudonyms.js";
import { headed } from "../../contracts/edges.js";
import { edge as happiness } from "../../contracts/happiness/edge.js";
import { edge as plaza } from "../../contracts/plaza/edge.js";
import { openChannel } from "../../../fixtures/plaza/faults/scenes.js";

const SHORT = "I am stuck on this";
const LONG = "I am stuck on this, and have been for days";

function recordWith(s, headers) {
  headed(s.entries.at(-1), "request", headers);
  const pseudonyms = new Pseudonyms();
  s.inputs = [s.entries.map((entry) => pseudonyms.apply(entry))];
  s.keyed();
}

const CASES = [
  [SHORT, { "x-note": SHORT }, "undecided: pseudonym"],
  [LONG, { "x-note": `Note: ${LONG}` }, "undecided: pseudonym"],
  [LONG, { "x-note": LONG }, "violation"],
  [LONG, { "x-note": SHORT }, "pass"],
  [SHORT, { "x-note": "one-long-word-holds-no-sentence" }, "pass"],
  [SHORT, { "user-agent": "Mozilla/5.0 (X11; Linux x86_64)" }, "pass"],
];

happiness(
  "a text behind a pseudonym",
  "secrecy.plaintext client",
  async (s, self_assessment, headers) => {
    await s.ada.checkIn({ self_assessment });
    recordWith(s, headers);
  },
  ...CASES,
);

plaza(
  "a text behind a pseudonym",
  "secrecy.plaintext client",
  async (s, text, headers) => {
    await openChannel(s);
    await s.ada.say(text);
    s.profiled();
    recordWith(s, headers);
  },
  ...CASES,
);

const padded = (key, before, after) =>
  Buffer.concat([Buffer.alloc(before, 0xfe), key, Buffer.alloc(after, 0xfd)]).toString("base64url");

plaza(
  "a key in longer data",
  "secrecy.keys client",
  async (s, before, after) => {
    await openChannel(s);
    recordWith(s, { "x-state": padded(Buffer.from(s.x25519[0], "base64url"), before, after) });
  },
  [16, 0, "violation"],
  [1, 1, "undecided: pseudonym"],
);

t.test("a key that a pseudonym may hide keeps the clause from passing on other requests", async (t) => {
  const verdictWith = async (valueOf) => {
    const s = new Stage("hidden key");
    await s.ada.checkIn();
    await s.ada.list();
    const { seed } = s.ada.identity;
    headed(s.entries.at(-1), "request", { "x-state": valueOf(seed) });
    const pseudonyms = new Pseudonyms();
    const content = harFile(s.entries.map((entry) => pseudonyms.apply(entry)));
    const { clauses } = await audit({ inputs: [{ name: "run", content }], seed: seed.toString("base64") });
    return clauses.find(({ id }) => id === "happiness.secrecy.keys").verdict;
  };
  t.equal(await verdictWith((seed) => padded(seed, 1, 0)), "fail");
  t.equal(await verdictWith((seed) => padded(seed, 20, 20)), "inconclusive");
  t.equal(await verdictWith(() => padded(Buffer.alloc(32, 0xfc), 0, 0)), "pass");
});
