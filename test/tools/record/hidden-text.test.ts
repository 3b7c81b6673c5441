// A pseudonym may stand for a private text that no tag shows. Such a request must not pass the search for leaks.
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
