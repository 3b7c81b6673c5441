import { writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { stringify } from "yaml";
import { loadAccounts } from "../../verifier/contracts/plaza/probe/accounts.js";

const uuid = (digit) => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", digit);
const [ONE, OTHER, STRANGER] = ["a", "b", "c"].map((digit) => ({
  visitor_id: uuid(digit),
  token: `s3cret-${digit}`,
}));
const ACCOUNTS = { connection_id: uuid("d"), visitors: [ONE, OTHER], stranger: STRANGER };
const YAML = stringify(ACCOUNTS);
const path = join(t.testdir(), "accounts.yaml");

function load(content) {
  writeFileSync(path, content);
  return loadAccounts(path);
}

t.test("the accounts are read however they are saved or pasted", async (t) => {
  for (const content of [
    YAML,
    JSON.stringify(ACCOUNTS, null, "\t"),
    `\ufeff# staging\n${YAML}`.replaceAll("\n", "  \r\n"),
    YAML.replace(uuid("a"), uuid("A")),
    YAML.replace("s3cret-a", "Bearer s3cret-a"),
    YAML.replace("s3cret-a", '" s3cret-a\\n"'),
  ])
    t.strictSame(await load(content), ACCOUNTS);
  t.equal((await load(stringify({ ...ACCOUNTS, stranger: undefined }))).stranger, undefined);
});

t.test("a mistake is named with its line, and never with a token", async (t) => {
  const withVisitors = (...visitors) => stringify({ ...ACCOUNTS, visitors });
  for (const [content, message] of [
    [withVisitors(ONE), /:\d: visitors must list exactly the two friends/],
    [withVisitors(ONE, OTHER, { ...STRANGER }), /a third account goes under stranger/],
    [
      withVisitors(ONE, { ...OTHER, token: ONE!.token }),
      /:6: visitors item 2.token is the same as visitors item 1.token/,
    ],
    [
      withVisitors(ONE, { visitor_id: OTHER!.token, token: OTHER!.visitor_id }),
      /:5: visitors item 2.visitor_id must be a UUID/,
    ],
    [withVisitors(ONE, OTHER!.token), /:5: visitors item 2 must be a set of/],
    [YAML.replace("s3cret-a", "s3cret a"), /:4: visitors item 1.token holds a space/],
    [YAML.replace("s3cret-a", "s3cret-…"), /:4: .* outside ASCII/],
    [YAML.replace("s3cret-a", '""'), /:4: visitors item 1.token is empty/],
    [YAML.replace("token: s3cret-a", "tokn: s3cret-a"), /:3: visitors item 1 lacks the member token/],
    [YAML.replace("token: s3cret-a", "token:s3cret-a"), /:4: /],
    [YAML.replace("s3cret-a", "*s3cret-a"), /a YAML alias/],
    [YAML.replace("s3cret-a", '"s3cret-a'), /:\d+: /],
    [Buffer.from(`\ufeff${YAML}`, "utf16le"), /save it as UTF-8/],
  ] as const) {
    const error = await load(content).catch((error) => error);
    t.match(error.message, message);
    t.notMatch(error.message, "s3cret");
  }
});
