import { readFileSync } from "node:fs";
import t from "tap";
import { PLAZA_FAULTS } from "../../../fixtures/plaza/faults/index.js";
import { LATENT_FAULTS } from "../../../fixtures/plaza/faults/latent.js";
import { probe, site } from "./plaza-support.js";

const NO_EXPIRED_PLAN = "no request ends a plan";
const NO_OPERATION = "the contract does not name the operation";

const OUT_OF_REACH = {
  "commission-unchecked": NO_EXPIRED_PLAN,
  "own-expiry-asks-owner": NO_EXPIRED_PLAN,
  "own-expiry-as-200": NO_EXPIRED_PLAN,
  "own-expiry-says-sent": NO_EXPIRED_PLAN,
  "peer-expiry-blames-caller": NO_EXPIRED_PLAN,
  "peer-expiry-disclosed": NO_EXPIRED_PLAN,
  "renewal-renews-peer": NO_EXPIRED_PLAN,
  "finished-round-reopens": NO_OPERATION,
  "question-retryable": NO_OPERATION,
  "lock-spreads": "it takes a second friendship",
};

const serverTrip = ({ trips }) =>
  trips.find(({ party, level }) => party === "server" && level !== "advisory");
const SERVER_FAULTS = PLAZA_FAULTS.filter(serverTrip);

/** A fault that is no switch in the relay lies in its layouts. */
async function faultySite(fault) {
  if (fault.live) return site({ defects: new Set([fault.name]) });
  return site({ profile: (await fault.faulty()).options.profile.plaza });
}

/** Under each step of a default run, the faults that it shows. To be quick, each is probed with that step alone. */
const SHOWN_BY = {
  contract: "contract-not-served",
  downloads: "checksum-stale",
  "bad-reads":
    "unknown-operation-served capabilities-shape-unchecked status-shape-unchecked credential-unchecked",
  conversation: `status-without-expiry bundle-altered fingerprint-upper-case fingerprint-of-json envelope-digest-wrong
    expiry-misreported echoes-own-messages cursor-missing sequence-drifts envelope-altered message-dropped message-invented`,
  paging: `limit-ignored newest-first cursor-skips one-storage-page ack-ends-paging cursor-as-text page-cached
    mailbox-spans-channels largest-page-refused`,
  retries: `message-id-unchecked retry-delivered-again last-message-remembered retry-told-by-signature retry-told-by-spelling
    retry-skips-sender repeated-ack-unverified`,
  roles:
    "acceptor-unchecked sender-acks initiator-signs-as-acceptor sender-signs-as-recipient key-owner-unchecked",
  "other-keys":
    "pins-unchecked offer-signature-unchecked acceptance-signature-unchecked envelope-signature-unchecked ack-signature-unchecked",
  stranger: "friendship-unchecked outsider-key-pinned",
  races: "message-id-raced sequence-raced stored-out-of-order",
  "channel-races": "offers-raced acceptance-undoes-close",
  bundles: `constants-unchecked legacy-fields-ignored publish-shape-unchecked revoke-shape-unchecked key-encoding-unchecked
    private-member-stored bundle-lifetime-unchecked proof-unchecked key-id-overwritten`,
  offers: `offer-shape-unchecked accept-shape-unchecked request-key-reused old-signature-honoured live-channel-replaced
    acceptance-not-awaited renewal-self-accepts`,
  envelopes: `send-shape-unchecked receive-shape-unchecked ack-shape-unchecked cursor-range-unchecked plaintext-member-stored
    routing-unchecked deadline-unchecked round-unchecked`,
  bounds: "channel-lifetime-unchecked envelope-lifetime-unchecked longest-life-refused",
  closing:
    "close-shape-unchecked dead-offer-accepted close-forgotten closed-channel-takes-sends history-locked old-offer-revives",
  plaintext: "plaintext-lock-missing close-lifts-lock",
  revocation: "dead-key-serves receipt-outlives-revocation revoked-key-reads publishing-unrevokes",
  renewal: "renewal-refused key-change-unchecked",
  volume: "mailbox-capped",
};

const SHRUNK = {
  "initiator-signs-as-acceptor": [{ do: "accept", as: "ann" }],
  "outsider-key-pinned": [{ do: "offer", peer: "cyd" }],
  "retry-told-by-spelling": [
    { do: "send", message: "one" },
    { do: "send", message: "one", spelt: "reordered" },
  ],
};

const stepFor = ({ name, live }) =>
  live ? Object.keys(SHOWN_BY).find((step) => SHOWN_BY[step].split(/\s+/).includes(name)) : "conversation";

/** The probe may prove what a scene only suggests. */
const shows = (findings, trip) =>
  findings.some(
    ({ clause, party, level }) =>
      clause === trip.clause && party === "server" && [trip.level, "violation"].includes(level),
  );

// A probe rests between requests, so another can use the time.
t.jobs = 3;

for (const fault of SERVER_FAULTS.filter(({ name }) => !(name in OUT_OF_REACH))) {
  t.test(`catches ${fault.name}`, async (t) => {
    const trip = serverTrip(fault);
    const isIt = ({ clause, level }) => clause === trip.clause && level === trip.level;
    const shrinks = LATENT_FAULTS.includes(fault) ? isIt : undefined;
    const { findings, traces } = await probe(await faultySite(fault), {
      run: { only: [stepFor(fault)] },
      shrinks,
    });
    const found = findings.map(({ clause, party, level, message }) => ({ clause, party, level, message }));
    t.ok(shows(findings, trip), "at the catalog's clause and level", { found });
    if (fault.live)
      t.strictSame(
        found.filter(({ party }) => party !== "server"),
        [],
        "and blames only the relay",
      );
    if (!shrinks) return;
    const { replay } = traces.find(isIt)!;
    if (fault.name in SHRUNK) t.strictSame(replay!.steps, SHRUNK[fault.name], "shrinks it");
    const again = await probe(await faultySite(fault), { run: { replay } });
    t.ok(shows(again.findings, trip), "and its file shows it on another relay", { replay });
  });
}

t.test("the docs list each exception, and exactly the clauses that a probe leaves untried", async (t) => {
  const rows = readFileSync("docs/probing.md", "utf8")
    .split("\n")
    .filter((line) => line.startsWith("| `plaza."));
  for (const [name, reason] of Object.entries(OUT_OF_REACH)) {
    const { clause } = serverTrip(SERVER_FAULTS.find((fault) => fault.name === name)!);
    t.match(rows.find((row) => row.includes(`\`${clause}\``))?.toLowerCase(), reason, name);
  }
  const { report } = await probe(site());
  const untried = report.clauses.filter(
    ({ party, verdict }) => party === "server" && verdict !== "pass" && verdict !== "unobservable",
  );
  t.strictSame(
    rows.flatMap((row) => row.match(/plaza\.[\w.-]+/g)).sort(),
    untried.map(({ id }) => id).sort(),
  );
});
