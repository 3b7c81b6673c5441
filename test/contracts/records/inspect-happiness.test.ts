import { inspector } from "../../../verifier/contracts/happiness/inspect.js";
import {
  bodyLeak,
  envelopeLeak,
  memberLeak,
  transcriptLeak,
} from "../../../verifier/contracts/happiness/inspect-leaks.js";
import {
  comparing,
  documentOf,
  edited,
  entriesOf,
  keysOf,
  LEGEND,
  NO_KEYS,
  PROSE,
  setting,
  withoutBody,
  withReply,
  withText,
} from "./inspecting.js";
import { grouped, record } from "./record.js";

const [lawful, faulty] = ["happiness-lawful", "happiness-faulty"].map((name) => [
  undefined,
  ...entriesOf(name),
]);
const keys = await keysOf("happiness");
const compared = comparing(inspector, { keys, profile: {} });
const [create, projected, list] = [lawful[9], lawful[19], lawful[17]];
const envelope = JSON.parse(create.request.postData.text);
const unkeyed = { keys: NO_KEYS };
const base64url = (data) => Buffer.from(data).toString("base64url");

const withHeaders = (entry, values) =>
  edited(entry, (request) => {
    const headers = request.headers.map(({ name, value }) => ({
      name,
      value: name in values ? values[name] : value,
    }));
    request.headers = headers.filter(({ value }) => value !== undefined);
  });
const headerOf = (name) => create.request.headers.find((header) => header.name === name).value;
const sent = (change) => documentOf("envelope", { ...envelope, ...change });
const served = (entry, change = (text) => text) =>
  documentOf("record", JSON.parse(change(entry.response.content.text)));
const IDENTITY = Buffer.from("01".padEnd(64, "0"), "hex");
const KEYLESS = Buffer.concat([Buffer.from(`58${"66".repeat(31)}`, "hex"), IDENTITY]);

function* leaks() {
  const told = (leak) => leak ?? "shown";
  const target = (route, url, nonce = "1") => {
    const [path, query = ""] = url.split(/(?=\?)/);
    return [`${route} ${url} ${nonce}`, told(transcriptLeak({ route }, { path, query }, nonce))];
  };
  const queries = `limit=12&after=a-1&cursor=bb&week_start=2026-10-05 week=1 limit=x limit=1234567890 after=a.b week=x x=1 xlimit=1 limit=1&x`;
  yield* grouped([
    ...queries.split(" ").map((query) => target("list", `/a?${query}`)),
    ...["delete", "feedback-status", "feedback-update", "list", "other"].flatMap((route) =>
      ["/a-1", "/a%20b"].map((path) => target(route, path)),
    ),
    ...["a.b:c+/=-", "a b", "a".repeat(43)].map((nonce) => target("list", "/a", nonce)),
  ]);
  const values = [
    null,
    1,
    "a b",
    base64url(Buffer.alloc(16, 255)),
    base64url(Buffer.alloc(17, 255)),
    base64url(PROSE),
  ];
  for (const name of [...Object.keys(envelope), "note"])
    yield `${name}: ${[envelope[name], ...values].map((value) => memberLeak(name, value)?.split(" ")[1] ?? "shown").join(" ")}`;
  yield* grouped(
    [[], { id: envelope.id.toLowerCase() }, { v: envelope.v, a: 1 }].map((value) => [
      JSON.stringify(value),
      told(envelopeLeak(value)),
    ]),
  );
  const body = (text, route = "create", bytes?) => {
    const root = /^[{[]/.test(text) ? { value: JSON.parse(text) } : undefined;
    return [`${route} ${text}`, told(bodyLeak({ route, request: { root, text } }, { body: { bytes } }))];
  };
  const texts = [
    "",
    "text",
    "{}",
    '{"projection" :null}',
    '{"projection":"a","projection":null}',
    lawful[18].request.postData.text,
    lawful[46].request.postData.text,
  ];
  yield* grouped([
    ...texts.map((text) => body(text)),
    body("{}", "feedback-create"),
    body("", "list", Buffer.from([255])),
  ]);
}

await record(import.meta.url, LEGEND, {
  "a check-in": compared({
    lawful: create,
    "no keys": [create, unkeyed],
    "no reply": edited(create, (_, response) => Object.assign(response, { status: 0, content: {} })),
    "another digest": withReply(create, (text) => text.replace(/[\da-f]{64}/, "0".repeat(64))),
    "no AAD": faulty[4],
    "signed wrongly": faulty[5],
    "no body": withoutBody(create),
    "no object": withText(create, () => "[]"),
    "a number past the doubles": withText(create, (text) => text.replace("null", "1e999")),
    "padded headers": withHeaders(create, { "x-agent-nonce": ` ${headerOf("x-agent-nonce")} ` }),
    "a weak key": [
      withHeaders(create, {
        "x-agent-pub": IDENTITY.toString("base64"),
        "x-agent-sig": KEYLESS.toString("base64"),
      }),
      unkeyed,
    ],
    ...Object.fromEntries(
      ["x-agent-pub", "x-agent-sig", "x-agent-nonce"].flatMap((name) =>
        [undefined, "AAAA", "[REDACTED]"].map((value) => [
          `${name} ${value}`,
          withHeaders(create, { [name]: value }),
        ]),
      ),
    ),
  }),
  "other requests": compared({
    "a deletion": lawful[41],
    "a query": lawful[15],
    "a query that is not signed": edited(lawful[41], (request) => (request.url += "?limit=1")),
    "a changed query": edited(lawful[15], (request) => (request.url += "0")),
    unsigned: withHeaders(lawful[41], { "x-agent-sig": undefined }),
    "an unknown route": edited(lawful[41], (request) => (request.url = request.url.replace("/me/", "/you/"))),
    feedback: lawful[34],
    public: lawful[2],
    "a list": list,
  }),
  "a bare envelope": compared({
    lawful: sent({}),
    "no keys": [sent({}), unkeyed],
    "another's key": [sent({}), { keys: { ...NO_KEYS, seeds: [Buffer.alloc(32, 1)] } }],
    "no key opens it": sent({ tag_b64url: base64url(Buffer.alloc(16, 255)) }),
    ...Object.fromEntries(
      [{ id: 1 }, { id: PROSE }, { tag_b64url: "!" }, { ciphertext_b64url: base64url(PROSE) }].map(
        (change) => [
          `one key, ${JSON.stringify(change)}`,
          [sent(change), { keys: { ...NO_KEYS, seeds: keys.seeds.slice(0, 1) } }],
        ],
      ),
    ),
    "no id": documentOf("envelope", JSON.parse(setting("id", undefined)(JSON.stringify(envelope)))),
    "no object": documentOf("envelope", []),
    "another kind": documentOf("checkin", {}),
    "an aggregate": documentOf("aggregate", {}),
  }),
  "a bare record": compared({
    private: served(create),
    "no keys": [served(create), unkeyed],
    "with a projection": served(projected),
    "another digest": served(create, (text) => text.replace(/[\da-f]{64}/, "0".repeat(64))),
    "no digest": served(create, (text) => text.replace(/[\da-f]{64}/, "")),
    "no id": served(create, setting("id", undefined)),
    "no projection member": served(create, setting("projection", undefined)),
  }),
  "what is hidden": leaks,
});
