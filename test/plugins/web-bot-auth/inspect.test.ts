import t from "tap";
import { sectionOf } from "../../../plugins/web-bot-auth/inspect.js";

function isHidden(name, value) {
  const lines = [{ name, identifier: `"${name}"`, values: [value] }];
  return sectionOf({ label: "sig" }, { lines }).steps[0].secret !== undefined;
}

t.test("a base is hidden if it may hold a credential", async (t) => {
  for (const [name, value] of [
    ["@query", "?access_token=abc"],
    ["@query-param", "abc"],
    ["@target-uri", "https://shop.example/a?t=abc"],
    ["signature-agent", '"https://user:abc@bot.example"'],
    ["authorization", "Bearer abc"],
    ["x-session", "abc"],
  ])
    t.ok(isHidden(name, value), name);
  for (const [name, value] of [
    ["@query", "?"],
    ["@target-uri", "https://shop.example/a"],
    ["signature-agent", '"https://bot.example"'],
    ["content-digest", "sha-256=:abc:"],
  ])
    t.notOk(isHidden(name, value), name);
});
