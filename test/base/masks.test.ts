import t from "tap";
import { isPlaceholder, masksIn } from "../../verifier/base/masks.js";

t.test("a label is a mask within an id, and not in prose or a path", async (t) => {
  for (const value of ["8d0e[CREDIT_CARD]fd85", "<PHONE_NUMBER>-0ed4-4ac7", "agnt1[phone]x"])
    t.same(masksIn(JSON.stringify({ value })), [value]);
  for (const value of ["[BUG] The export is slow.", "projection[blocked]", "items[0]"])
    t.same(masksIn(JSON.stringify({ value })), [], value);
});

t.test("a logger's note in JSON is no body, and a service's own words are", async (t) => {
  const isNote = (value) => isPlaceholder(JSON.stringify(value));
  t.ok(isNote({ truncated: true, size: 4622 }));
  t.ok(isNote({ _truncated: true, preview: `{"items":[${"1,".repeat(200)}` }));
  t.ok(isNote({ message: "Body too large to log" }));
  t.notOk(isNote({ truncated: true, items: [] }));
  t.notOk(isNote({ truncated: false }));
  t.notOk(isNote({ message: "Request Entity Too Large" }));
  t.notOk(isNote({ error: { message: "The body was truncated." } }));
});

t.test("so is the same note in plain words", async (t) => {
  t.ok(isPlaceholder("Body too large to log"));
  t.notOk(isPlaceholder("Request Entity Too Large"));
});
