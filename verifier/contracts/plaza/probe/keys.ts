// The steps on bundles, their owners and revocation.
import { HOUR_MS } from "../../../base/time.js";
import { toBase64url, utf8 } from "../../../crypto/encodings.js";
import { LONGEST_LIFE_MS, PROTOCOL, SUITE } from "../constructions/constants.js";
import { forgery } from "./device.js";
import { PROVOKED, required, vital } from "./line.js";
import { STRAY, type Scene } from "./scene.js";

/** As long as a JWK's `d`, and the secret of no key in use. */
const DECOY_SECRET = toBase64url(utf8("wireproof probe: not a real key."));

/** The same bytes to a lax decoder: the last character's spare bit is set. */
function withSpareBit(x: string): string {
  return x.slice(0, -1) + String.fromCharCode(x.charCodeAt(x.length - 1) + 1);
}

export async function publishKeys({ friends }: Scene): Promise<void> {
  for (const agent of friends)
    await vital(agent.usualKey(), "each visitor_id, and the profile's origin and key_proof layout");
}

export async function publishBadly(scene: Scene): Promise<void> {
  const [one, other] = scene.friends;
  const key = one.newDevice().bundle.encryption_public_key;
  for (const change of [
    STRAY,
    { protocol: `${PROTOCOL}0` },
    { suite: `${SUITE}0` },
    { origin: "https://wireproof.invalid" },
    { encryption_public_key: { ...key, x: withSpareBit(key.x) } },
    { encryption_public_key: { ...key, d: DECOY_SECRET } },
    { expires_at: scene.line.timeIn(LONGEST_LIFE_MS.bundle + HOUR_MS) },
    { proof_signature: forgery() },
    { visitor_id: other.account.visitor_id },
  ])
    await one.publish(one.newDevice(change), PROVOKED);
  await scene.status();
}

/** On a key of its own, since a faulty relay may replace or revoke it. */
export async function tamperWithKey(scene: Scene): Promise<void> {
  const [one, other] = scene.friends;
  const { device } = await one.newKey();
  const { key_id, device_id } = device.bundle;
  await one.publish(device);
  await one.publish(one.newDevice({ key_id, device_id }), PROVOKED);
  await other.revoke(key_id, {}, PROVOKED);
  await scene.status();
  await one.revoke(key_id, STRAY, PROVOKED);
  await one.revoke(key_id);
}

export async function revokeInUse(scene: Scene): Promise<void> {
  const holder = await scene.friends[0].newKey();
  const { initiator, responder } = await scene.open(holder);
  const envelope = await initiator.say();
  await responder.say();
  required(await holder.agent.revoke(initiator.keyId));
  await initiator.send(initiator.seal(), PROVOKED);
  await initiator.send(envelope, PROVOKED);
  await initiator.receive({}, PROVOKED);
  await scene.chat();
  await scene.offer(await scene.draft({}, holder), PROVOKED);
}
