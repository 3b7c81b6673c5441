// The steps on bundles, their owners and revocation.
import { HOUR_MS } from "../../../base/time.js";
import { toBase64url, utf8 } from "../../../crypto/encodings.js";
import { Skip } from "../../common/probe.js";
import { LONGEST_LIFE_MS, PROTOCOL, SUITE } from "../constructions/constants.js";
import { forgery } from "./agent.js";
import { Channel } from "./channel.js";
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

// The steps on offers, acceptances and closing.

export async function offerBadly(scene: Scene): Promise<void> {
  const tooLate = scene.line.timeIn(LONGEST_LIFE_MS.channel + HOUR_MS);
  for (const change of [STRAY, { expires_at: tooLate }, { signature: forgery() }])
    await scene.offer(await scene.draft(change), PROVOKED);

  const channel = await scene.draft();
  required(await scene.offer(channel));
  await scene.offer(channel);
  required(await scene.close(channel));
  await channel.responder.accept({}, PROVOKED);
  // A faulty relay has just reopened it.
  await scene.close(channel);
  await scene.offer(await scene.draft({ request_key: channel.offer.request_key }), PROVOKED);
}

export async function acceptBadly(scene: Scene): Promise<void> {
  const earlier = await scene.open();
  const channel = await scene.draft();
  const { initiator, responder } = channel;
  required(await scene.offer(channel));
  await scene.status();
  await initiator.send(initiator.seal(), PROVOKED);
  await scene.status();
  await initiator.accept({}, PROVOKED);
  for (const change of [
    STRAY,
    { signature: forgery() },
    { signature: earlier.responder.acceptance().signature },
  ])
    await responder.accept(change, PROVOKED);
  await scene.activate(channel);
  await scene.offer(new Channel(scene, initiator.own, responder.own), PROVOKED);
  await scene.status();
}

export async function closeInUse(scene: Scene): Promise<void> {
  const channel = await scene.open();
  const { initiator, responder } = channel;
  await initiator.say();
  await initiator.call("private_channel_close", STRAY, PROVOKED);
  required(await scene.close(channel));
  await responder.send(responder.seal(), PROVOKED);
  await responder.receive();
  await scene.status();
}

export async function intrude(scene: Scene): Promise<void> {
  const { stranger, statusRequest } = scene;
  if (!stranger) throw new Skip("the accounts file has no stranger");
  // Its own key shows the audit whose token this is.
  await stranger.newKey();
  const { initiator } = await scene.open();
  await stranger.call(statusRequest, PROVOKED);
  await stranger.call({ operation: "private_channel_close", ...initiator.route }, PROVOKED);
}

export async function sendPlaintext(scene: Scene): Promise<void> {
  if (!scene.transcripts.profile.plaintext_operations?.length)
    throw new Skip("the profile names no plaintext_operations");
  const channel = await scene.open();
  await scene.chat();
  required(await scene.close(channel));
  await scene.chat();
}
