import fc from "fast-check";
import t from "tap";
import {
  findInRequest,
  Needles,
  spellBytes,
  spellText,
} from "../../../verifier/contracts/common/reading/needles.js";
import { SEEDED } from "../../core/support.js";

const KEY = Buffer.from(Array.from({ length: 32 }, (_, index) => 255 - index * 7));
const NOTE = 'a "private" note, naïve & long';
const needles = new Needles(() => [
  [spellBytes(KEY), "key"],
  [spellText(NOTE), "note"],
]);

t.test("bytes are found in each usual spelling", async (t) => {
  const hex = KEY.toString("hex");
  for (const text of [
    hex,
    hex.toUpperCase(),
    JSON.stringify([...KEY]),
    encodeURIComponent(KEY.toString("base64")),
  ]) {
    t.equal(needles.find(`before ${text} after`), "key", text);
  }
});

t.test("a secret is found at any place inside longer base64", async (t) => {
  for (const encoding of ["base64", "base64url"]) {
    for (const lead of ["", "x", "xy"]) {
      const wrapped = (secret) =>
        Buffer.concat([lead, secret, "tail"].map((part) => Buffer.from(part))).toString(encoding);
      t.same(
        [KEY, NOTE].map((secret) => needles.find(wrapped(secret))),
        ["key", "note"],
      );
    }
  }
});

t.test("text is found under JSON and URL escapes", async (t) => {
  const json = JSON.stringify(NOTE);
  const form = new URLSearchParams({ note: NOTE }).toString();
  for (const text of [
    json,
    JSON.stringify(json),
    json.replace("ï", "\\u00ef"),
    form,
    `100% ${encodeURIComponent(NOTE)}`,
  ]) {
    t.equal(needles.find(text), "note", text);
  }
});

t.test("near misses, broken escapes and short text are no leak", async (t) => {
  for (const text of ["", NOTE.slice(0, -1), "\\u12 %zz %ff \\"]) t.equal(needles.find(text), undefined);
  t.ok(new Needles(() => [[spellText("fifteen letters"), "short"]]).isEmpty);
});

t.test("the search agrees with a plain one, among needles that share their start", async (t) => {
  const tail = fc.string({ unit: fc.constantFrom("a", "b"), maxLength: 4 });
  const word = tail.map((end) => "a".repeat(16) + end);
  const property = fc.property(fc.array(word, { maxLength: 5 }), tail, word, (words, lead, rest) => {
    const text = lead + rest;
    const found = new Needles(() => words.map((each) => [[each], each])).find(text);
    return found === undefined ? !words.some((each) => text.includes(each)) : text.includes(found);
  });
  t.equal(fc.check(property, { ...SEEDED, numRuns: 200 }).counterexample, null);
});

t.test("a leak in a request is located", async (t) => {
  const clean = { path: "/", query: "", headers: new Map(), body: { text: "" } };
  const placeOf = (change) => findInRequest(needles, { ...clean, ...change })?.pointer;
  t.equal(placeOf({}), undefined);
  t.equal(placeOf({ query: `?k=${KEY.toString("hex")}` }), "/request/url");
  t.equal(placeOf({ headers: new Map([["x-note", NOTE]]) }), "/request/headers/x-note");
  t.equal(placeOf({ body: { text: "", bytes: KEY } }), "/request/body");
});

t.test("the shortest needle is found at every offset, also at the very end", async (t) => {
  const shortest = new Needles(() => [[["sixteen letters…"], "short"]]);
  for (let lead = 0; lead <= 10; lead++)
    t.equal(shortest.find(`${"-".repeat(lead)}sixteen letters…`), "short");
});
