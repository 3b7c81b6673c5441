import { readFileSync } from "node:fs";
import t from "tap";
import { HABIT_NAMES, recordedWith } from "../../fixtures/habits/index.js";
import { entriesIn } from "../../fixtures/har.js";

const entries = entriesIn(readFileSync("fixtures/captures/happiness-lawful.har", "utf8"));
const bearer = entriesIn(readFileSync("fixtures/captures/plaza-lawful.har", "utf8")).slice(3, 6);
const original = [...entries, ...bearer];
Object.assign(original.at(-2), { time: 5000 }).response.content.text = '{"text":"é"}';
const text = JSON.stringify([original]);

t.test("each habit changes a capture, in a way that its label fixes, and spares the original", async (t) => {
  const saved = (name, label) => JSON.stringify(recordedWith([name], original, label).files);
  t.same(
    HABIT_NAMES.filter((name) => ["a", "b", "c", "d", "e"].every((label) => saved(name, label) === text)),
    [],
  );
  t.equal(saved("entries-dropped", "a"), saved("entries-dropped", "a"));
  t.equal(JSON.stringify([original]), text);
});

t.test("two habits have the worse mark", async (t) => {
  t.match(recordedWith(["shuffled", "no-reply-bodies"], entries, ""), { mark: "visible" });
  t.match(recordedWith(["entries-dropped", "no-reply-bodies"], entries, ""), { mark: "invisible" });
  t.match(recordedWith(["shuffled", "headers-twice"], entries, ""), { mark: "repairable", damage: 0 });
});
