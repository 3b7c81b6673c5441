import { setTimeout as sleep } from "node:timers/promises";
import t from "tap";
import { DAY, HOUR } from "../../../fixtures/clock.js";
import { ENDPOINT, ORDINARY } from "../../../fixtures/plaza/contract.js";
import { DIALECTS, wrappedDialect } from "../../../fixtures/plaza/relay/dialects.js";
import { randomBelow, seededRandom, systemRandom } from "../../../fixtures/random.js";
import { ask, assertPasses, BRIEFLY, probe, PROFILE, RELAY, site } from "./plaza-support.js";

const serverPasses = ({ clauses }) =>
  clauses.filter(({ party, verdict }) => party === "server" && verdict === "pass").map(({ id }) => id);

/** The same fields in another framing, under other labels. */
function reframed(frame) {
  const relabelled = JSON.parse(JSON.stringify(PROFILE.layouts).replaceAll("wireproof-fixture/", "another:"));
  const layouts = Object.entries(relabelled).map(([name, form]) => [
    name,
    form.parts ? frame(form.parts) : form,
  ]);
  return { ...PROFILE, origin: RELAY, layouts: Object.fromEntries(layouts) };
}

const usual = await probe(site());
// The form of a fingerprint is judged only where a reply calls it one.
const ALWAYS_TESTED = serverPasses(usual.report).filter((id) => id !== "plaza.fingerprint.form");
t.jobs = 3;

t.test("a lawful relay passes, and the probe's bad requests are no findings", async (t) => {
  assertPasses(t, usual);
  t.ok(usual.entries.filter(({ _wireproof }) => _wireproof?.provoked).length > 50);
  t.notMatch(usual.notes.join("\n"), "Not run");
});

const VARIETIES = {
  "flat replies": { dialect: DIALECTS.flat },
  "errors under HTTP 200": { dialect: DIALECTS["always-200"] },
  "replies wrapped and named differently": { dialect: wrappedDialect(systemRandom) },
  "layouts that are JSON arrays": { profile: reframed((array) => ({ array })) },
  "length-prefixed layouts": { profile: reframed((parts) => ({ each: "prefix-u32be", parts })) },
  "a clock that is ahead": { aheadMs: 5 * HOUR },
  "a clock that is behind": { aheadMs: -5 * HOUR },
};

/** Holds each request up before the relay, and its reply after. */
function delays() {
  const random = seededRandom("delays");
  return async (_body, pass) => {
    await sleep(randomBelow(random, 6));
    const reply = await pass();
    await sleep(randomBelow(random, 6));
    return reply;
  };
}

for (const [name, settings] of Object.entries(VARIETIES)) {
  t.test(`so does one with ${name} and random delays, twice over`, async (t) => {
    const relay = site(settings);
    // A dialect bears on every step, and a layout or a clock on few.
    const only = "dialect" in settings ? undefined : ["roles", "bounds", "renewal"];
    const first = await probe(relay, { answer: delays(), run: { seed: name.length, only } });
    assertPasses(t, first);
    const passes = serverPasses(first.report);
    if (!only)
      t.strictSame(
        ALWAYS_TESTED.filter((id) => !passes.includes(id)),
        [],
        "and is tested as far",
      );
    assertPasses(t, await probe(relay, BRIEFLY));
  });
}

t.test("without a stranger or a plaintext operation, their steps are listed as not run", async (t) => {
  const relay = site({ profile: { layouts: PROFILE.layouts } });
  const result = await probe(relay, { accounts: { ...relay.relay.accounts, stranger: undefined } });
  assertPasses(t, result);
  t.match(result.report.notes.join("\n"), /Not run: .*has no stranger.*\nNot run: .*no plaintext_operations/);
});

t.test("messages name the round that status gives", async (t) => {
  const relay = site();
  await ask(relay, { operation: ORDINARY.finishRound });
  await ask(relay, { operation: ORDINARY.startRound });
  assertPasses(t, await probe(relay, { run: { only: ["envelopes"] } }));
});

t.test("the profile may be one that was written for audits of other traffic", async (t) => {
  const profile = { ...PROFILE, origins: ["https://production.example"], client: "sdk" };
  assertPasses(t, await probe(site({ profile }), BRIEFLY));
  await t.rejects(probe(site({ profile: { ...PROFILE, client: "history-reader" } })), /must not say/);
});

t.test("reading takes no profile", async (t) => {
  const { findings, shortfalls, entries } = await probe(site(), { profile: undefined, allowWrites: false });
  t.strictSame(findings, []);
  t.match(shortfalls, { length: 1, 0: /did not write/ });
  t.ok(entries.length > 10);
});

t.test("a message budget that runs out is no shortfall", async (t) => {
  let left = 20;
  const spent = () => Response.json({ error: { code: "MESSAGE_BUDGET_EXHAUSTED" } }, { status: 403 });
  const answer = ({ operation }, pass) => (operation === "private_send" && left-- <= 0 ? spent() : pass());
  const result = await probe(site(), { answer, run: { only: ["volume"] } });
  assertPasses(t, result);
  t.match(result.notes.join(), /Not run: Send more messages.*BUDGET/);
});

const AT_A_BOUND = {
  "the shortest ciphertext": ({ envelope }) => envelope?.ciphertext.length === 64,
  "the longest ciphertext": ({ envelope }) => envelope?.ciphertext.length === 16384,
  "a bundle that lives exactly 30 days": ({ bundle }) =>
    Date.parse(bundle?.expires_at) - Date.parse(bundle?.created_at) === 30 * DAY,
  "the greatest `after_seq`": ({ after_seq }) => after_seq === String(2n ** 63n - 1n),
  "a `limit` of 1": ({ limit }) => limit === 1,
};

for (const [code, expected] of [
  ["INVALID_REQUEST", Object.keys(AT_A_BOUND)],
  ["OWNER_PAUSED", []],
] as const) {
  t.test(
    `refusing a bound as ${code} is ${expected.length > 0 ? "a violation" : "no finding"}`,
    async (t) => {
      const answer = (body, pass) =>
        Object.values(AT_A_BOUND).some((isAt) => isAt(body))
          ? Response.json({ error: { code } }, { status: 400, headers: { date: new Date().toUTCString() } })
          : pass();
      const { findings } = await probe(site(), { answer, run: { only: ["paging", "bounds"] } });
      const refused = findings.map(
        ({ level, message }) => `${level} ${/refused (.*) as malformed/.exec(message)?.[1]}`,
      );
      t.strictSame(refused.sort(), expected.map((what) => `violation ${what}`).sort());
    },
  );
}

t.test("the URL is the origin or the endpoint", async (t) => {
  for (const path of ["/", ENDPOINT, `${ENDPOINT}/`, `${ENDPOINT}?section=private_relay`]) {
    const { entries } = await probe(site(), { url: new URL(path, RELAY), allowWrites: false });
    t.equal(entries[0]?.request.url, RELAY + ENDPOINT);
  }
  await t.rejects(probe(site(), { url: new URL("/api", RELAY) }), /must be the relay's origin/);
});

for (const [kind, hint] of [
  ["key_proof", /stopped early.*private_key_publish.*key_proof layout/],
  ["offer", /stopped early.*private_channel_offer.*offer, acceptance/],
  ["envelope", /stopped early.*private_send.*envelope layouts/],
  ["acknowledgement", /a lawful private_ack was answered with HTTP 400/],
] as const) {
  t.test(`a wrong ${kind} layout accuses nobody, and passes nothing`, async (t) => {
    const layouts = { ...PROFILE.layouts, [kind]: { ...(PROFILE.layouts![kind] as object), join: "|" } };
    const { findings, report } = await probe(site(), { profile: { plaza: { layouts } }, ...BRIEFLY });
    t.strictSame(findings, []);
    t.equal(report.outcome, "insufficient");
    t.match(JSON.stringify(report.insufficient), hint);
  });
}

t.test("an expired plan stops the probe, with the cause", async (t) => {
  const relay = site();
  relay.relay.endPlan(relay.relay.accounts.visitors[1]);
  const { findings, shortfalls } = await probe(relay);
  t.strictSame(findings, []);
  t.match(shortfalls, [/PEER_COMMISSION_EXPIRED; check that both plans are live/]);
});

t.test("and the relay is judged on how it says so", async (t) => {
  const relay = site({ defects: new Set(["own-expiry-asks-owner"]) });
  relay.relay.endPlan(relay.relay.accounts.visitors[0]);
  t.match((await probe(relay)).findings, [{ clause: "plaza.commission.own-expiry", party: "server" }]);
});
