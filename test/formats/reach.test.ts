import t from "tap";
import { Reach } from "../../verifier/formats/reach.js";

function looksPruned(...texts) {
  const reach = new Reach();
  for (const text of texts) reach.take(text);
  return reach.looksPruned;
}

const ofLength = (length) => `{"a":"${"b".repeat(length - 8)}"}`;

t.test("bodies look pruned when their deepest level is all empty objects", async (t) => {
  t.ok(looksPruned('{"error":{}}', '{"ok":true}'));
  t.ok(looksPruned('{"items":[{},{}]}', '{"error":{"code":"x"}}'));
  t.notOk(looksPruned("{}", '{"note":"{}"}'));
  t.notOk(looksPruned());
});

t.test("a body that goes as deep clears them, wherever it stands", async (t) => {
  const [hollow, filled] = ['{"details":{}}', '{"error":{"code":"not_found"}}'];
  t.notOk(looksPruned(hollow, filled));
  t.notOk(looksPruned(filled, hollow));
});

t.test("bodies look pruned when the longest crowd just below a power of two", async (t) => {
  t.ok(looksPruned(...[80, 243, 252, 244].map(ofLength)));
  t.notOk(looksPruned(...[80, 243, 252, 244, 300].map(ofLength)));
  t.notOk(looksPruned(...[80, 252, 252, 252].map(ofLength)));
});
