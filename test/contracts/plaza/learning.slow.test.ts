import t from "tap";
import { parse } from "yaml";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { SIGNED_KINDS } from "../../../verifier/contracts/plaza/constructions/artifacts.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { learnProfile } from "../../../verifier/contracts/plaza/learn/index.js";
import { pair, usefulIn } from "../../../verifier/contracts/plaza/learn/pairing.js";
import { profileText, summaryText } from "../../../verifier/contracts/plaza/learn/files.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { loadProfile } from "../../../verifier/audit-options.js";
import { brief, played, unverified, varied } from "./conversations.js";
import { randomLayouts } from "./random-layouts.js";

const DRAWS = 10;
const layoutsWith = (changes) => ({ ...FIXTURE_PROFILE.layouts, ...changes });
const without = (preimages: Buffer[], text: string) => preimages.filter((each) => !each.includes(text));

for (let draw = 0; draw < DRAWS; draw++) {
  t.test(`random layouts ${draw} are learned back, and hold on a second conversation`, async (t) => {
    const layouts = randomLayouts(`layout ${draw}`);
    const learned = (await played(`first ${draw}`, draw % 2 ? varied : brief, layouts)).learn();
    t.same([...learned.gaps], []);
    const { profile } = await loadProfile(parse(profileText({ plaza: learned.profile })));
    const { samples } = await played(`second ${draw}`, varied, layouts);
    t.equal(new Set(samples.signed.map(({ kind }) => kind)).size, SIGNED_KINDS.length);
    t.same(unverified(profile.plaza, samples), []);
    const transcripts = new Transcripts(fast, profile.plaza!);
    t.ok(SIGNED_KINDS.every((kind) => transcripts.isWitnessed(kind)));
  });
}

t.test("the profile and the summary hold no secret and no message text", async (t) => {
  const { stage, learn } = await played("secrets", varied);
  const learned = learn();
  const written = profileText({ plaza: learned.profile }) + summaryText(learned, ["capture"]);
  const secrets = [
    ...stage.x25519,
    ...stage.cast.flatMap(({ seat }) => seat.account.token),
    "A longer reply",
  ];
  t.same(
    secrets.filter((secret) => written.includes(secret)),
    [],
  );
});

t.test("one offer cannot tell roles from sorted ids, and says so", async (t) => {
  t.match(
    summaryText((await played("doubt", brief)).learn(), []),
    /Ambiguous.*\n {2}offer: .*lower_visitor first/,
  );
});

t.test("a hash that nothing explains is never frozen into a literal", async (t) => {
  const { samples, preimages } = await played("absent", brief);
  const { gaps, proofs } = learnProfile(fast, samples, without(preimages, "/fingerprint"));
  t.match(gaps.get("offer"), /nested hash may lack its preimage/);
  t.ok(proofs.has("envelope"));
});

t.test("a hash of a field or a signed transcript needs no preimage", async (t) => {
  const envelope = ["sealed", "$envelope_header | prefix-u32be", "$envelope.ciphertext | decode | sha256"];
  const layouts = layoutsWith({ envelope, envelope_digest: "$envelope" });
  const { samples, preimages } = await played("fields", brief, layouts);
  const noHeader = preimages.filter((each) => !each.toString().startsWith("wireproof-fixture/header"));
  const { profile } = learnProfile(fast, samples, noHeader);
  t.same(unverified(profile, (await played("fields again", varied, layouts)).samples), []);
});

t.test("a refused artifact teaches nothing, and its difference is shown", async (t) => {
  const right = await played("right", brief);
  const offer = { ...(FIXTURE_PROFILE.layouts!.offer as object), join: "|" };
  const wrong = await played("wrong", brief, layoutsWith({ offer }));
  const refused = wrong.samples.signed
    .filter(({ kind }) => kind === "offer")
    .map((each) => ({ ...each, accepted: false }));
  const samples = { ...right.samples, signed: [...right.samples.signed, ...refused] };
  const learned = learnProfile(fast, samples, [...right.preimages, ...wrong.preimages]);
  t.equal(learned.proofs.get("offer"), 1);
  t.match(learned.differences, [{ kind: "offer", offset: 23, expected: /^"\\n/, signed: /^"\|/ }]);

  const mixed = { ...samples, signed: samples.signed.map((each) => ({ ...each, accepted: true })) };
  t.ok(
    learnProfile(fast, mixed, [...right.preimages, ...wrong.preimages]).gaps.has("offer"),
    "no layout fits both",
  );
});

t.test("pairing keeps nested preimages and drops noise", async (t) => {
  const { samples, preimages } = await played("noise", brief);
  const noise = Buffer.from("a private note, long enough to index");
  const kept = [...usefulIn(pair(fast, samples, [noise, ...preimages]), samples)];
  const labels = new Set(kept.map((each) => each.split("\n")[0]!.split("/")[1]));
  t.same([...labels].sort(), [
    "acceptance",
    "acknowledgement",
    "envelope",
    "envelope-digest",
    "fingerprint",
    "header",
    "key-proof",
    "offer",
  ]);
});
