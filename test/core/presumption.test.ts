// A long audit presumes that accepted signatures are good, and verifies them meanwhile. Here a short one does too.
import t from "tap";
import { Stage as ServiceStage } from "../../fixtures/happiness/stage.js";
import { harFile } from "../../fixtures/har.js";
import { auditWithoutCauses } from "../../verifier/audit.js";
import { ROOM } from "../../verifier/base/scratch.js";
import { Backlog, FalsePresumption } from "../../verifier/crypto/backlog.js";
import { utf8 } from "../../verifier/crypto/encodings.js";
import { fast } from "../../verifier/crypto/fast.js";
import { threeFriends } from "./crowds.js";

const seed = new Uint8Array(32).fill(3);
const [key, message] = [fast.ed25519PublicKey(seed), utf8("signed")];
const signature = fast.ed25519Sign(seed, message);

/** 400 signatures make two batches that are sent at once, one that is held back, and a rest. */
async function clear(badOne?: number) {
  const backlog = new Backlog(0);
  for (let index = 0; index < 400; index++)
    backlog.takes(key, index === badOne ? utf8("other") : message, signature);
  await backlog.clearDuring(() => {});
}

t.test("one bad signature voids a backlog, wherever it stands", async (t) => {
  await t.resolves(clear());
  for (const place of [0, 200, 300, 399]) await t.rejects(clear(place), new FalsePresumption(), `${place}`);
});

t.test(
  "a backlog leaves the first signatures, and those that libsodium refuses unread, to its caller",
  async (t) => {
    const backlog = new Backlog(1);
    const offered = [signature, signature, new Uint8Array(64), signature.subarray(1)];
    t.same(
      offered.map((each) => backlog.takes(key, message, each)),
      [false, true, false, false],
    );
  },
);

async function auditOf(entries, options, unpresumed) {
  let [passes, latest] = [1, 0];
  const report = await auditWithoutCauses({
    inputs: [{ name: "capture", content: harFile(entries) }],
    coverage: "callers",
    room: { ...ROOM, unpresumed },
    onProgress: (seen) => ((passes += Number(seen <= latest)), (latest = seen)),
    ...options,
  });
  return { report, passes };
}

async function compare(t, entries, options, spoil, clause) {
  for (const isSpoilt of [false, true]) {
    if (isSpoilt) spoil(entries.at(-1).request, entries.at(-2).request);
    const [careful, presuming] = [
      await auditOf(entries, options, Infinity),
      await auditOf(entries, options, 0),
    ];
    t.strictSame(presuming.report, careful.report, "the same report");
    t.same(
      [careful.passes, presuming.passes],
      [1, isSpoilt ? 2 : 1],
      "only a bad signature costs a second pass",
    );
    const accused = presuming.report.findings.filter(
      (each) => each.level === "violation" && each.party === "server",
    );
    t.same(
      accused.map((each) => each.clause),
      isSpoilt ? [clause] : [],
    );
  }
}

t.test("Happiness: a bad signature that the service accepted last of all is found", async (t) => {
  const stage = new ServiceStage("presumption");
  for (let count = 0; count < 40; count++) await stage.ada.checkIn();
  const signatureOf = ({ headers }) => headers.find(({ name }) => name === "x-agent-sig");
  const spoil = (last, other) => (signatureOf(last).value = signatureOf(other).value);
  await compare(t, stage.entries, {}, spoil, "happiness.auth.signature");
});

t.test("Plaza: a bad signature that the relay accepted last of all is found", async (t) => {
  const { stage, pairs } = await threeFriends("presumption");
  const [{ ada, ben }] = pairs;
  const envelopes = [await ada.say(), await ada.say()];
  await ben.receive();
  // A layout is presumed right only once it has verified, which shows some hundred signatures later.
  for (let count = 0; count < 350; count++) await ben.ack(envelopes[count % 2]);
  const signatureOf = ({ postData }) => JSON.parse(postData.text).signature;
  const spoil = (last, other) =>
    (last.postData.text = last.postData.text.replace(signatureOf(last), signatureOf(other)));
  await compare(t, stage.entries, { profile: { plaza: stage.profile } }, spoil, "plaza.ack.signature");
});

t.test("a backlog that is being cleared takes no more", async (t) => {
  const backlog = new Backlog(0);
  await backlog.clearDuring(() => t.notOk(backlog.takes(key, utf8("other"), signature)));
});
