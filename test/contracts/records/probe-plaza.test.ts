import { Relay } from "../../../fixtures/plaza/relay/index.js";
import { seededRandom } from "../../../fixtures/random.js";
import { plazaPlan } from "../../../verifier/contracts/plaza/probe/index.js";
import { DEFAULT_BOUNDS } from "../../../verifier/live/probe/bounds.js";
import { describePlan } from "../../../verifier/live/probe/describe.js";
import { OversizedReply } from "../../../verifier/kit/probe-plan.js";
import { PROFILE, RELAY } from "../../live/probe-plaza-support.js";
import { editing, hangUp, inWorld, LEGEND, on, played, refusing } from "./probing.js";
import { abbreviator, record } from "./record.js";

const relayOf = (settings) => new Relay({ profile: PROFILE, random: seededRandom("relay"), ...settings });
const planOf = ({ accounts }, flags) =>
  plazaPlan({ url: new URL(RELAY), accounts, profile: { plaza: PROFILE }, ...flags });
const nameOf = ({ url, body }) =>
  body
    ? JSON.parse(body)
        .operation.replace(/^(?!private_)/, "plain ")
        .replace(/^private_(key_|channel_)?/, "")
    : url.replace(RELAY, "");

/** A case is a name, the steps of each run on one relay, and then meddlers, defects, or `{ flags, aheadMs }`. */
const cases = (...rows) =>
  async function* () {
    const abbreviate = abbreviator();
    for (const [name, runs, ...rest] of rows) {
      const of = (type) => rest.filter((each) => typeof each === type);
      const [{ flags, aheadMs = 0 } = {}] = of("object");
      yield name;
      yield* await inWorld(async (clock) => {
        const relay = relayOf({
          clock: { now: () => clock.now() + aheadMs },
          defects: new Set(of("string")),
        });
        const way = {
          serve: (request) => relay.fetch(request),
          meddlers: of("function"),
          clock,
          nameOf,
          abbreviate,
          showsShapes: name === "all",
        };
        const lines = [];
        for (const titles of [runs].flat()) {
          if (typeof titles === "number") clock.advance(titles);
          else
            lines.push(
              ...(await played(await planOf(relay, { allowWrites: true, ...flags?.(relay) }), titles, way)),
            );
        }
        return lines;
      });
    }
  };

async function* plans() {
  const abbreviate = abbreviator();
  for (const flags of [
    {},
    { allowWrites: true, url: new URL(`${RELAY}/api/agent-connect//`) },
    { url: new URL(`${RELAY}/api`) },
    { profile: undefined },
    { profile: { plaza: { ...PROFILE, client: "history-reader" } } },
  ]) {
    yield await planOf(relayOf({}), flags).then(
      (plan) => describePlan(plan, DEFAULT_BOUNDS).map(abbreviate).join(" "),
      ({ code, message }) => `${code}: ${message}`,
    );
  }
}

const [TALK, CLOSE, FREE, KEYS] = [/retry/, /^Close/, /Make sure/, /Publish a key/];
const HOUR = 3_600_000;
const answering = (pattern, body, init?, ...range) => on(pattern, () => new Response(body, init), ...range);
const slow = (ms) => on(/publish/, (pass, clock) => (clock.advance(ms), pass()), 1, 1);
const cursor = (next) =>
  editing(/private_receive/, (text) => text.replace(/("next\w*"):"\d+"/, `$1:"${next}"`));
const lacking = (relay) => ({
  accounts: { ...relay.accounts, stranger: undefined },
  profile: { plaza: { layouts: PROFILE.layouts } },
});

await record(import.meta.url, LEGEND, {
  plans,
  "lawful reads and keys": cases([
    "all",
    /^(Read (cap|the)|Send mal|Fetch|Make sure|Publish|Replace|Revoke)/,
  ]),
  "lawful channels": cases(["all", /^(Make bad|Use|Send plain|Close)/]),
  "lawful messages": cases(["all", /^(Send, |Send bad|Read and|Send more)/]),
  expiry: cases(
    ["lawful", /^Wait/],
    ["a slow relay", /a key to expire/, slow(100)],
    ["a very slow relay", /channel to expire/, slow(9000)],
    [
      "no short lives",
      /^Wait/,
      refusing(/channel_offer/, 400, "short"),
      refusing(/publish/, 400, "short", 4),
    ],
    ["a failed offer", /channel to expire/, refusing(/channel_offer/, 500)],
    ["other keys taken", /channel to expire/, answering(/channel_offer/, '{"data":{}}', {}, 2, 2)],
    ["no revocation", /a key to expire/, refusing(/revoke/, 410)],
    [
      "no renewal or closing",
      /channel to expire/,
      refusing(/channel_offer/, 409, "no", 2),
      refusing(/close/, 410),
    ],
  ),
  reading: cases(
    ...[300, 399, 400].map((status) => [
      `capabilities get ${status}`,
      /Read cap/,
      refusing(/capabilities/, status, "no", 2),
    ]),
    ["no JSON", /Read cap/, answering(/./, "no")],
    ["no status", [/Read cap/, FREE], refusing(/private_status/, 403)],
    ["no checksums", /Fetch/, refusing(/sha256/, 404)],
    ["a large download", /Fetch/, on(/zip $/, () => Promise.reject(new OversizedReply("too large")))],
    ["a lost download", /Fetch/, on(/zip $/, hangUp)],
    ["a clock behind", /Read cap|Publish a key/, { aheadMs: -HOUR }],
    ["nothing optional", /stranger|plaintext|Revoke a/, { flags: lacking }],
    ["a live channel", [CLOSE, FREE, 2.5 * HOUR, FREE], refusing(/close|revoke/, 403)],
    ["an expired channel with revoked keys", [CLOSE, 2.5 * HOUR, FREE], refusing(/close/, 403)],
    ["one key revoked", [CLOSE, 2.5 * HOUR, FREE], refusing(/close/, 403), refusing(/revoke/, 403, "no", 2)],
  ),
  "refused writes": cases(
    ...[400, 500].map((status) => [`keys get ${status}`, KEYS, refusing(/publish|revoke/, status)]),
    ["a lost key", KEYS, on(/publish/, hangUp)],
    ["no offers", [/Make sure|retry/, /Make sure|retry/], refusing(/channel_offer/, 409)],
    ["a failed offer", CLOSE, refusing(/channel_offer/, 500), refusing(/close/, 404)],
    ["no acceptance", TALK, refusing(/accept/, 400)],
    ["no messages", TALK, refusing(/private_send/, 400)],
    ["a lost message", CLOSE, on(/private_send/, hangUp)],
    ["a budget", /Send more/, refusing(/private_send/, 402, "budget", 3)],
    ["closing fails", CLOSE, refusing(/close/, 500)],
    [
      "closed, yet refused",
      CLOSE,
      on(/close/, async (pass) => (await pass(), Response.json({ error: {} }, { status: 409 }))),
    ],
    ["no channel shown", CLOSE, refusing(/close/, 409), answering(/private_status/, '{"data":{}}')],
  ),
  "faulty relays": cases(
    ["any bundle", /Publish bad/, "publish-shape-unchecked", "proof-unchecked", "key-owner-unchecked"],
    [
      "any revocation",
      /Replace/,
      answering(/revoke/, '{"data":{}}', {}, 1, 2),
      refusing(/revoke/, 403, "no", 1, 1),
    ],
    ["any plaintext", /plaintext/, answering(/"text"/, '{"data":{}}')],
    ["a stuck cursor", TALK, cursor("0")],
    ["the last cursor", TALK, cursor("9223372036854775807")],
    ["a cursor too large", TALK, cursor("9223372036854775808")],
    [
      "a later round",
      /Send bad/,
      editing(/private_status/, (text) => text.replace(/("\w*round\w*"):1/, "$1:2")),
      answering(/private_send/, '{"data":{}}'),
    ],
    ["no round", /Send bad/, answering(/private_status/, '{"data":{}}')],
  ),
});
