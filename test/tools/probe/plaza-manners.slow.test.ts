import t from "tap";
import { ask, assertPasses, BRIEFLY, probe, site } from "./plaza-support.js";

const refusal = (status, code) => Response.json({ error: { code } }, { status });
const operationsIn = (entries) =>
  new Set(entries.flatMap(({ request }) => JSON.parse(request.postData?.text ?? "{}").operation ?? []));

/** What the relay itself shows as still usable. */
async function remains(relay) {
  const { keys, channel } = await ask(relay, { operation: "private_status" });
  return {
    keys: keys.filter(({ revoked_at }) => !revoked_at).map(({ key_id }) => key_id),
    channel: channel && channel.state !== "closed" ? channel.channel_id : undefined,
  };
}
const only = (...names) => ({ run: { only: names } });
const NOTHING = { keys: [], channel: undefined };

t.jobs = 3;

t.test("without --allow-writes it only reads", async (t) => {
  const relay = site();
  const { entries, report, findings } = await probe(relay, { allowWrites: false });
  t.strictSame(
    [...operationsIn(entries)],
    ["private_capabilities", "private_status", "status", "private_wireproof_probe"],
  );
  t.has(await ask(relay, { operation: "private_status" }), { keys: { length: 0 }, channel: null });
  t.strictSame(findings, []);
  t.equal(report.outcome, "insufficient");
});

t.test("it closes every channel, revokes every key, and names what nothing removes", async (t) => {
  const relay = site();
  const { entries, notes } = await probe(relay);
  t.strictSame(await remains(relay), NOTHING);
  t.match(notes, [/Left on the service: the friendship's lock/, /Left on the service: .*ciphertext/]);
  const { visitor_id } = relay.relay.accounts.stranger;
  const requests = entries.map(({ request }) => JSON.parse(request.postData?.text ?? "{}"));
  const { key_id } = requests.find(({ bundle }) => bundle?.visitor_id === visitor_id).bundle;
  t.ok(
    requests.some((each) => each.operation === "private_key_revoke" && each.key_id === key_id),
    "the stranger's too",
  );
});

t.test("and the bad bundles and offers that a faulty relay took", async (t) => {
  const defects = [
    "publish-shape-unchecked",
    "proof-unchecked",
    "key-owner-unchecked",
    "offer-signature-unchecked",
  ];
  const relay = site({ defects: new Set(defects) });
  t.strictSame((await probe(relay, only("bundles", "offers"))).shortfalls, []);
  t.strictSame(await remains(relay), NOTHING);
});

for (const operation of ["private_key_publish", "private_channel_offer", "private_send"]) {
  t.test(`it cleans up after a ${operation} whose reply is lost`, async (t) => {
    const relay = site();
    const answer = async (body, pass) => {
      const reply = await pass();
      if (body.operation === operation) throw new Error("socket hang up");
      return reply;
    };
    const { shortfalls, report } = await probe(relay, { answer });
    t.match(shortfalls, { length: 1, 0: /stopped early.*socket hang up/ });
    t.equal(report.outcome, "insufficient");
    t.strictSame(await remains(relay), NOTHING);
  });
}

t.test("it cleans up after an interrupt, and a later probe passes", async (t) => {
  const [relay, interrupt] = [site(), new AbortController()];
  const answer = ({ operation }, pass) => (operation === "private_ack" && interrupt.abort(), pass());
  const { shortfalls } = await probe(relay, { answer, run: { interrupt: interrupt.signal } });
  t.strictSame(shortfalls, ["The probe stopped early: it was interrupted."]);
  t.strictSame(await remains(relay), NOTHING);
  assertPasses(t, await probe(relay, BRIEFLY));
});

t.test("it names what it could not remove, and a later probe leaves that channel alone", async (t) => {
  const relay = site();
  const answer = ({ operation }, pass) =>
    /close|revoke/.test(operation) ? refusal(403, "FORBIDDEN") : pass();
  const { shortfalls } = await probe(relay, { answer, ...BRIEFLY });
  const before = await remains(relay);
  t.match(before, { keys: { length: 2 }, channel: String });
  for (const id of before.keys) t.match(shortfalls.join(), `could not delete the key ${id}`);
  t.match(shortfalls.join(), `could not delete the channel ${before.channel}`);

  const later = await probe(relay);
  t.match(later.shortfalls, [new RegExp(`did not make \\(${before.channel}\\), so nothing was written`)]);
  t.strictSame(await remains(relay), before);
});

/** A probe of a relay that refuses this operation on what has expired. */
function probeRefusingLate(refused: string, relay = site()) {
  const expiries = new Map();
  const answer = ({ operation, bundle, expires_at, channel_id, key_id }, pass) => {
    if (bundle) expiries.set(bundle.key_id, Date.parse(bundle.expires_at));
    if (expires_at) expiries.set(channel_id, Date.parse(expires_at));
    const isLate = operation === refused && expiries.get(channel_id ?? key_id) < relay.now();
    return isLate ? refusal(410, "EXPIRED") : pass();
  };
  return probe(relay, { answer, ...only("renewal", "expiry") });
}

t.test("a relay that will not revoke or close what has expired passes, and is left usable", async (t) => {
  assertPasses(t, await probeRefusingLate("private_key_revoke"));
  const relay = site();
  assertPasses(t, await probeRefusingLate("private_channel_close", relay));
  t.strictSame(await remains(relay), NOTHING);
});

t.test("a channel that the relay closed by itself is not said to remain", async (t) => {
  const [relay, closed] = [site(), new Set()];
  const answer = async ({ operation, channel_id, key_id }, pass) => {
    if (operation === "private_channel_close" && closed.has(channel_id)) return refusal(409, "CLOSED");
    const reply = await pass();
    if (operation !== "private_key_revoke" || !reply.ok) return reply;
    const { channel } = await ask(relay, { operation: "private_status" });
    if (!JSON.stringify(channel).includes(key_id)) return reply;
    closed.add(channel.channel_id);
    await ask(relay, { operation: "private_channel_close", channel_id: channel.channel_id });
    return reply;
  };
  assertPasses(t, await probe(relay, { answer, ...only("plaintext", "revocation") }));
});

t.test("a download that redirects is not followed, and is no shortfall", async (t) => {
  const answer = async (_body, pass) => {
    const reply = await pass();
    const isDownload = reply.headers.get("content-type") === "application/zip";
    return isDownload ? Response.redirect("https://mirror.example/sdk.zip") : reply;
  };
  assertPasses(t, await probe(site(), { answer, ...only("downloads") }));
});

t.test("a relay that keeps its pins falls short, and the second run names the cause", async (t) => {
  const relay = site();
  let pins;
  async function answer({ operation, key_id, peer_key_id }, pass) {
    if (operation !== "private_channel_offer") return pass();
    const offered = [key_id, peer_key_id].sort().join();
    return (pins ??= offered) === offered ? pass() : refusal(409, "pinned");
  }
  const first = await probe(relay, { answer, ...only("revocation", "renewal") });
  t.equal(first.report.outcome, "insufficient");
  t.match(first.shortfalls, { length: 1, 0: /Not run: Revoke keys/ }, "steps on the usual keys still run");
  t.match((await probe(relay, { answer })).shortfalls, [
    /stopped early.*check whether the relay keeps the pins/,
  ]);
});

t.test("a relay that allows one live key for each visitor falls short", async (t) => {
  const live = new Map();
  async function answer({ operation, bundle, key_id }, pass) {
    const held = live.get(bundle?.visitor_id);
    if (held && held !== bundle.key_id) return refusal(409, "one_key");
    const reply = await pass();
    if (reply.ok && bundle) live.set(bundle.visitor_id, bundle.key_id);
    if (reply.ok && operation === "private_key_revoke")
      for (const [visitor, key] of live) if (key === key_id) live.delete(visitor);
    return reply;
  }
  const { report, shortfalls } = await probe(site(), { answer, ...only("other-keys") });
  t.equal(report.outcome, "insufficient");
  t.match(shortfalls, [/Not run: .*private_key_publish .*409/]);
});
