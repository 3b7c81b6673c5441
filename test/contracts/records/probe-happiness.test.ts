import { seededRandom } from "../../../fixtures/random.js";
import { happinessPlan } from "../../../verifier/contracts/happiness/probe/index.js";
import { DEFAULT_BOUNDS } from "../../../verifier/live/probe/bounds.js";
import { describePlan } from "../../../verifier/live/probe/describe.js";
import { APEX, EVERYTHING, keysOf, referenceService, TENANT } from "../../live/probe-support.js";
import { editing, hangUp, inWorld, LEGEND, on, played, refusal, refusing } from "./probing.js";
import { abbreviator, record } from "./record.js";

const planOf = (flags) => happinessPlan({ url: new URL(TENANT), ...flags });
const nameOf = ({ method, url }) =>
  `${method} ${url
    .replace(TENANT, "")
    .replace(APEX, "apex:")
    .replace(/\/api\//, "")
    .replace(/\w{20,}/g, "ID")}`.replace("GET ", "");

/** A case is a name, the steps to run, and then meddlers, defects, or `{ flags, settings }`. */
const cases = (...rows) =>
  async function* () {
    const abbreviate = abbreviator();
    for (const [name, titles, ...rest] of rows) {
      const of = (type) => rest.filter((each) => typeof each === type);
      const [{ flags, settings } = {}] = of("object");
      yield name;
      yield* await inWorld(async (clock) => {
        const service = referenceService({
          clock,
          random: seededRandom("service"),
          defects: new Set(of("string")),
          ...settings,
        });
        const serve = (request) => service[request.url.startsWith(APEX) ? "apex" : "tenant"](request);
        const plan = await planOf({ ...EVERYTHING, ...flags });
        return played(plan, titles, {
          serve,
          meddlers: of("function"),
          clock,
          nameOf,
          abbreviate,
          showsShapes: name === "all",
        });
      });
    }
  };

async function* plans() {
  const abbreviate = abbreviator();
  for (const flags of [
    {},
    EVERYTHING,
    { allowWrites: true, apex: new URL(TENANT), keys: keysOf("ada", "ada", "ben", "cy") },
    { url: new URL(`${TENANT}/.well-known/agenthappiness.json`) },
    { url: new URL(`${TENANT}/api`) },
    { apex: new URL(`${APEX}/api`) },
    { keys: keysOf() },
    { keys: keysOf("ada"), allowAggregate: true },
  ]) {
    yield `with ${Object.keys(flags).join(", ") || "no flags"}`;
    yield await planOf(flags).then(
      (plan) => [JSON.stringify(plan.roles), ...describePlan(plan, DEFAULT_BOUNDS)].map(abbreviate).join(" "),
      ({ code, message }) => `${code}: ${message}`,
    );
  }
}

const KEYS = { flags: { allowAggregate: false, keys: keysOf("ada", "ben") } };
const CLOSED = { settings: { intake: false, preview: [] } };
const [DISCOVERY, CREATE, FILE] = [/well-known/, /POST \S+checkins/, /POST \S+apex/];
const answering = (pattern, body, init?, ...range) => on(pattern, () => new Response(body, init), ...range);
const withHeaders = (headers) =>
  on(DISCOVERY, async (pass) => new Response(await (await pass()).text(), { headers }));
const handler = (status, body) =>
  on(DISCOVERY, async (pass) => new Response(body, { status, headers: (await pass()).headers }));

await record(import.meta.url, LEGEND, {
  plans,
  "lawful reads": cases(["all", /^(Read|List)/]),
  "lawful check-ins": cases(["all", /^(Try|Check|Submit|Write|Page|Delete a|Post)/]),
  "lawful accounts": cases(["all", /^(Give|Delete everything)/]),
  "a lawful aggregate": cases(["all", /^Contribute/]),
  discovery: cases(
    ...[300, 399, 400, 200].map((status) => [
      `text under ${status}`,
      /public files/,
      answering(DISCOVERY, "no", { status }),
    ]),
    ["other JSON", /public files/, answering(DISCOVERY, "{}")],
    ["its name in an error", /public files/, answering(DISCOVERY, '{"a":"agenthappiness"}', { status: 404 })],
    ["the handler's text", /public files/, handler(200, "no")],
    ["the handler's error", /public files/, handler(404, "{}")],
    ["the handler's empty object", /public files/, handler(200, "{}")],
    [
      "files elsewhere",
      /public files/,
      editing(DISCOVERY, (text) =>
        text.replace(/"(https:[^"]*?)?(\/[^"]*\.mjs)"/, '"https://cdn.example$2"'),
      ),
    ],
    ["cached", /public files|four/, withHeaders({ date: "Sun, 11 Oct 2026 23:30:00 GMT", age: "3600" })],
    ["undated", /public files|four/, withHeaders({})],
    ["gone", /again|four|List/, refusing(/./, 404, "gone")],
    ["no export", /List/, refusing(/export/, 403, "preview_only")],
    ["no query signed", /List/, refusing(/limit=1 /, 401)],
  ),
  "refused writes": cases(
    ["a closed gate", /Try|Page/, CLOSED],
    ["a closed gate, with keys", /Try/, { ...CLOSED, ...KEYS }],
    ...[400, 401, 403, 499, 500].map((status) => [
      `check-ins get ${status}`,
      /Page/,
      refusing(CREATE, status),
      refusing(/DELETE/, 400),
    ]),
    ["intake named under 400", /Page/, refusing(CREATE, 400, "intake_closed")],
    ["a later check-in gets 401", /Page/, refusing(CREATE, 401, "no", 2)],
    ["no consent", /Give|Delete everything|Contribute/, refusing(/POST \S+consent/, 400)],
    ["no revocation", /Give/, refusing(/consent/, 400, "no", 2)],
    ["no pages", /Page/, refusing(/limit=2/, 400)],
    ["no deletions", /Delete/, refusing(/DELETE/, 405, "no")],
    ["no deletions, with keys", /Delete a/, KEYS, refusing(/DELETE/, 405)],
    ["no deletions or export", /Page/, refusing(/DELETE|export/, 405)],
    ["a lost reply", /Page/, on(/POST|DELETE/, hangUp, 2)],
    ["a lost clean-up", /Post|Give/, on(/me\/data/, hangUp)],
  ),
  "faulty services": cases(
    ["unsigned writes", /Write/, "unsigned-served"],
    ["unsigned, for another", /Write/, answering(CREATE, "{}", { status: 201 }, 2, 2)],
    ["mistimed ids", /Submit/, "id-time-unchecked"],
    ["kept records", /Delete a/, KEYS, "delete-keeps-record"],
    ["others' records", /Check/, KEYS, "lists-other-callers"],
    ["kept consent", /Give/, "delete-all-keeps-consent"],
    ["any confirmation", /Delete everything/, "confirmation-unchecked"],
    ["any revision", /Give/, "consent-without-cas"],
    ["no revision", /Give/, answering(/consent/, "{}")],
    ["consent behind a conflict", /Give/, on(/consent/, async (pass) => (await pass(), refusal(409)), 1, 1)],
    ["a plain conflict", /Give/, refusing(/consent/, 409)],
    [
      "endless pages",
      /Page/,
      editing(/limit=2/, (text) =>
        text
          .replace('"has_more":false', '"has_more":true')
          .replace(
            /("next\w*"):null/,
            `$1:"${Buffer.from(`below-${"7".padEnd(26, "Z")}`).toString("base64url")}"`,
          ),
      ),
    ],
  ),
  feedback: cases(
    ["lawful", /feedback$/],
    ["with keys", /feedback$/, KEYS],
    ["anyone withdraws", /feedback$/, "anyone-withdraws"],
    ["unchecked", /feedback$/, "feedback-unchecked"],
    ...[300, 499, 500].map((status) => [`filing gets ${status}`, /feedback$/, refusing(FILE, status)]),
    ["no id", /feedback$/, answering(FILE, '{"id":"a"}')],
    ["a numeric id", /feedback$/, answering(FILE, '{"report":{"id":7}}', {}, 1, 1)],
    ["no withdrawal", /feedback$/, refusing(/PATCH/, 409)],
    ["a lost reading", /feedback$/, on(/GET \S+apex/, hangUp)],
    ["a lost withdrawal", /feedback$/, on(/PATCH/, hangUp)],
  ),
});
