// Faults that show only in replies, or in a capture that ends before the peer acts again.
import t from "tap";
import { HOUR, WEEK } from "../../../fixtures/clock.js";
import { harFile } from "../../../fixtures/har.js";
import {
  converse,
  offerChannel,
  openAndWait,
  outliveChannel,
  publishKeys,
} from "../../../fixtures/plaza/faults/scenes.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { audit } from "../../../verifier/index.js";

async function findingsIn(content) {
  const { findings } = await audit({ inputs: [{ name: "capture", content }], coverage: "callers" });
  return findings
    .filter(({ level }) => level !== "advisory")
    .map(({ level, party, clause }) => `${level} ${party} ${clause.replace("plaza.", "")}`);
}

async function staged(scene, defect?) {
  const stage = new Stage("rules", { defects: new Set(defect ? [defect] : []) });
  await scene(stage);
  return stage;
}

const tokenOf = ({ request }) => request.headers.find(({ name }) => /^authorization$/i.test(name)).value;
const sideOf = (stage, client) =>
  stage.entries.filter((each) => tokenOf(each).endsWith(client.seat.account.token));

/** Changes, in each reply, every object that `matches` picks. */
function rewrite(entries, matches, change) {
  for (const { response } of entries) {
    const body = JSON.parse(response.content.text, (_, value) => {
      if (value && typeof value === "object" && matches(value)) change(value);
      return value;
    });
    response.content.text = JSON.stringify(body);
    response.content.size = response.bodySize = Buffer.byteLength(response.content.text);
    response.headers = response.headers.filter(({ name }) => !/^content-length$/i.test(name));
  }
  return entries;
}

const later = (time, by) => new Date(Date.parse(time) + by).toISOString();
const OTHER_ID = "00000000-0000-4000-8000-000000000000";
const peersBundle =
  ({ ada }) =>
  (value) =>
    value.proof_signature && value.visitor_id === ada.seat.account.visitor_id;
const envelope = () => (value) => value.ciphertext;
const item = () => (value) => value.envelope;
const channel = () => (value) => value.channel_id && value.expires_at && !value.ciphertext;

const SERVED = [
  [peersBundle, (b) => (b.expires_at = later(b.created_at, 720 * HOUR))],
  [peersBundle, (b) => (b.expires_at = later(b.created_at, 721 * HOUR)), "bundle.lifetime"],
  [peersBundle, (b) => (b.signing_public_key.d = null)],
  [peersBundle, (b) => (b.signing_public_key.d = b.encryption_public_key.x), "bundle.private-member"],
  [peersBundle, (b) => (b.origin = "https://elsewhere.example"), "request.constants"],
  [peersBundle, (b) => (b.encryption_public_key.crv = "X448"), "schema.publish"],
  [peersBundle, (b) => (b.label = "a member of the relay's own")],
  [envelope, (e) => (e.expires_at = later(e.sent_at, 24 * HOUR))],
  [envelope, (e) => (e.expires_at = later(e.sent_at, 25 * HOUR)), "envelope.lifetime"],
  [envelope, (e) => (e.plaintext = null)],
  [envelope, (e) => (e.plaintext = "hello"), "envelope.plaintext-member"],
  [envelope, (e) => (e.round_no = 0), "schema.send"],
  [envelope, (e) => (e.sender_key_id = OTHER_ID), "envelope.pins"],
  [envelope, (e) => (e.recipient_id = OTHER_ID), "envelope.pins"],
  [item, (m) => (m.created_at = later(m.envelope.expires_at, HOUR)), "envelope.commit-deadline"],
  [channel, (c) => (c.expires_at = "2026-11-27T00:00:00Z"), "channel.lifetime"],
];

t.test("the reader's side alone shows what the relay stored, and blames only the relay", async (t) => {
  for (const [matcher, change, clause] of SERVED) {
    const stage = await staged(converse);
    const entries = rewrite(sideOf(stage, stage.ben), matcher(stage), change);
    t.same(await findingsIn(harFile(entries)), clause ? [`violation server ${clause}`] : [], `${change}`);
  }
});

t.test("so does a bare page", async (t) => {
  for (const [matcher, change, clause] of SERVED) {
    if (![envelope, item].includes(matcher) || clause === "envelope.pins") continue;
    const { entries } = await staged(converse);
    const page = rewrite(entries, matcher(), change).find(({ request }) =>
      request.postData.text.includes("private_receive"),
    );
    t.same(
      await findingsIn(page.response.content.text),
      clause ? [`violation server ${clause}`] : [],
      `${change}`,
    );
  }
});

t.test("a flaw that the relay was seen to accept is not found again when it is served", async (t) => {
  const { entries } = await staged(async (stage) => {
    await converse(stage);
    await stage.ada.say(undefined, { expires_at: stage.timeIn(25 * HOUR) });
    await stage.ben.receive();
  }, "envelope-lifetime-unchecked");
  t.same(await findingsIn(harFile(entries)), [
    "violation client envelope.lifetime",
    "violation server envelope.lifetime",
  ]);
});

const thenNewKeys = async (stage) => [
  await outliveChannel(stage),
  await stage.ada.publish(),
  await stage.ada.offer(),
];
const thenOffer = (before) => async (stage) => [await before(stage), await stage.ada.offer()];

const PEER_SILENT = [
  [thenNewKeys, "key-change-unchecked", "violation server renewal.key-changed"],
  [thenOffer(converse), "live-channel-replaced", "warning server renewal.live-channel"],
  [thenOffer(outliveChannel), "renewal-self-accepts", "violation server renewal.fresh-signatures"],
];

t.test("a recorded peer's silence does not hide a bad renewal", async (t) => {
  for (const [scene, defect, finding] of PEER_SILENT) {
    t.same(await findingsIn(harFile((await staged(scene, defect)).entries)), [finding], defect);
    t.same(await findingsIn(harFile((await staged(scene)).entries)), [], `without ${defect}`);
  }
});

t.test("a peer that was never recorded may have closed the channel", async (t) => {
  const stage = await staged(thenNewKeys, "key-change-unchecked");
  t.same(await findingsIn(harFile(sideOf(stage, stage.ada))), []);
});

t.test("client faults at the end of a capture", async (t) => {
  const cases = [
    [offerChannel, ({ ada }) => ada.say(), "violation client envelope.before-acceptance"],
    [openAndWait, ({ ada }) => ada.say(undefined, { round_no: 0 }), "violation client schema.send"],
    [
      converse,
      ({ ben }) => ben.ack(ben.seal(), { message_id: OTHER_ID }),
      "warning client ack.recipient-only",
    ],
    [
      outliveChannel,
      (stage) =>
        stage.ada.offer({ peer_key_id: stage.ada.device.bundle.key_id, expires_at: stage.timeIn(WEEK) }),
      "violation client channel.acceptor",
    ],
  ];
  for (const [before, fault, finding] of cases) {
    const { entries } = await staged(async (stage) => [await before(stage), await fault(stage)]);
    t.same(await findingsIn(harFile(entries)), [finding]);
  }
});

t.test("a reply that contradicts an earlier one", async (t) => {
  const cases = [
    [
      ({ ada }) => ada.sync(),
      (v) => v.fingerprint,
      (v) => (v.fingerprint = "a".repeat(64)),
      "fingerprint.value",
    ],
    [({ ada }) => ada.say(), (v) => v.seq, (v) => (v.seq = "0"), "receive.order"],
  ];
  for (const [step, matches, change, clause] of cases) {
    const { entries } = await staged(async (stage) => [await converse(stage), await step(stage)]);
    rewrite(entries.slice(-1), matches, change);
    t.same([...new Set(await findingsIn(harFile(entries)))], [`warning server ${clause}`]);
  }
});

/** Gives an exchange another's status and body. */
function answerLike(entry, { response }) {
  entry.response = {
    ...response,
    headers: entry.response.headers.filter(({ name }) => /^date$/i.test(name)),
  };
}

t.test("revoking another's key may succeed by doing nothing", async (t) => {
  const { entries } = await staged(async (stage) => {
    await publishKeys(stage);
    await stage.ada.capabilities();
    await stage.ada.revoke({ key_id: stage.ben.device.bundle.key_id });
    answerLike(stage.entries.at(-1), stage.entries.at(-2));
    await stage.ben.sync();
  });
  t.same(await findingsIn(harFile(entries)), [
    "violation client authority.own-keys",
    "warning server authority.own-keys",
  ]);
});

t.test("an offer that is answered with an earlier channel makes none", async (t) => {
  const { entries } = await staged(async (stage) => {
    await offerChannel(stage);
    const first = stage.entries.findLast(({ request }) => request.postData?.text.includes("channel_offer"));
    for (let again = 0; again < 2; again++) {
      await stage.ada.offer();
      answerLike(stage.entries.at(-1), first);
    }
  });
  const { findings } = await audit({
    inputs: [{ name: "a", content: harFile(entries) }],
    coverage: "complete",
  });
  t.same(
    findings.filter(({ level }) => level !== "advisory"),
    [],
  );
});
