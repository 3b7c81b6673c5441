import { openChannel, readAndAck, converse } from "../../../fixtures/plaza/faults/scenes.js";
import { harFile } from "../../../fixtures/har.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { openInput } from "../../../verifier/formats/input.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { learnProfile } from "../../../verifier/contracts/plaza/learn/index.js";
import { gatherSamples } from "../../../verifier/contracts/plaza/learn/gather.js";
import { fast } from "../../../verifier/crypto/fast.js";

/** One sample of each kind but the key proof, all in the first round. */
export const brief = converse;

/** Several friendships and rounds, both directions, and times and texts of several lengths. */
export async function varied(stage: Stage): Promise<void> {
  for (const [index, pair] of [stage, stage.newPair(), stage.newPair()].entries()) {
    await openChannel(pair);
    await pair.ada.say("Hi");
    await readAndAck(pair.ben);
    await pair.ben.say("A longer reply. ".repeat(index * 20 + 1));
    await readAndAck(pair.ada);
    // The relay refuses these, but their signatures are sound.
    await pair.ada.say("Later", { round_no: [7, 100, 300][index] });
    await pair.ben.say("Earlier", { sent_at: stage.timeIn(0).replace(/\.\d+/, "") });
  }
}

export async function played(label: string, scene: (stage: Stage) => Promise<void>, layouts?) {
  const stage = new Stage(label, { logPreimages: true, ...(layouts && { profile: { layouts } }) });
  await scene(stage);
  const capture = harFile(stage.entries);
  const samples = await gatherSamples([openInput({ name: label, content: capture })]);
  const preimages = stage.preimageFile
    .trim()
    .split("\n")
    .map((line) => Buffer.from(JSON.parse(line).base64, "base64"));
  const secrets = stage.x25519.map((key) => Buffer.from(key, "base64url"));
  return {
    stage,
    capture,
    samples,
    preimages,
    secrets,
    learn: () => learnProfile(fast, samples, preimages, secrets),
  };
}

/** The kinds of the signatures that verify under no reading. */
export function unverified(profile, { signed }): string[] {
  const transcripts = new Transcripts(fast, profile);
  const failing = signed.filter(({ kind, signature, contexts: [context] }) => {
    const key = Buffer.from(context.signer.signing_public_key.x, "base64url");
    const verifies = (bytes) => bytes && fast.ed25519Verify(key, bytes, Buffer.from(signature, "base64url"));
    return (
      !verifies(transcripts.render(kind, context)) && !transcripts.otherReadings(kind, context).some(verifies)
    );
  });
  return [...new Set<string>(failing.map(({ kind }) => kind))];
}
