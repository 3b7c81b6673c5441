// The steps on bundles, their owners and revocation.
import { HOUR_MS } from "../../../base/time.js";
import { toBase64url, utf8 } from "../../../crypto/encodings.js";
import { Skip } from "../../common/probe.js";
import { withSpareBit } from "../../common/vectors/drafts.js";
import { LONGEST_LIFE_MS, PROTOCOL, SUITE } from "../constructions/constants.js";
import { forgery } from "./agent.js";
import { Channel } from "./channel.js";
import { STRAY, type Friends } from "./friends.js";
import { PROVOKED, required, vital } from "./relay.js";

/** As long as a JWK's `d`, and the secret of no key in use. */
const DECOY_SECRET = toBase64url(utf8("wireproof probe: not a real key."));

export async function publishKeys({ agents }: Friends): Promise<void> {
  for (const agent of agents)
    await vital(agent.usualKey(), "each visitor_id, and the profile's origin and key_proof layout");
}

export async function publishBadly(friends: Friends): Promise<void> {
  const [one, other] = friends.agents;
  const key = one.newDevice().bundle.encryption_public_key;
  for (const change of [
    STRAY,
    { protocol: `${PROTOCOL}0` },
    { suite: `${SUITE}0` },
    { origin: "https://wireproof.invalid" },
    { encryption_public_key: { ...key, x: withSpareBit(key.x) } },
    { encryption_public_key: { ...key, d: DECOY_SECRET } },
    { expires_at: friends.relay.timeIn(LONGEST_LIFE_MS.bundle + HOUR_MS) },
    { proof_signature: forgery() },
    { visitor_id: other.account.visitor_id },
  ])
    await one.publish(one.newDevice(change), PROVOKED);
  await friends.status();
}

/** On a key of its own, since a faulty relay may replace or revoke it. */
export async function tamperWithKey(friends: Friends): Promise<void> {
  const [one, other] = friends.agents;
  const { device } = await one.newKey();
  const { key_id, device_id } = device.bundle;
  await one.publish(device);
  await one.publish(one.newDevice({ key_id, device_id }), PROVOKED);
  await other.revoke(key_id, {}, PROVOKED);
  await friends.status();
  await one.revoke(key_id, STRAY, PROVOKED);
  await one.revoke(key_id);
}

export async function revokeInUse(friends: Friends): Promise<void> {
  const holder = await friends.agents[0].newKey();
  const { initiator, responder } = await friends.open(holder);
  const envelope = await initiator.say();
  await responder.say();
  required(await holder.agent.revoke(initiator.keyId));
  await initiator.send(initiator.seal(), PROVOKED);
  await initiator.send(envelope, PROVOKED);
  await initiator.receive({}, PROVOKED);
  await friends.chat();
  await friends.offer(await friends.draft({}, holder), PROVOKED);
}

// The steps on offers, acceptances and closing.

export async function offerBadly(friends: Friends): Promise<void> {
  const tooLate = friends.relay.timeIn(LONGEST_LIFE_MS.channel + HOUR_MS);
  for (const change of [STRAY, { expires_at: tooLate }, { signature: forgery() }])
    await friends.offer(await friends.draft(change), PROVOKED);

  const channel = await friends.draft();
  required(await friends.offer(channel));
  await friends.offer(channel);
  required(await friends.close(channel));
  await channel.responder.accept({}, PROVOKED);
  // A faulty relay has just reopened it.
  await friends.close(channel);
  await friends.offer(await friends.draft({ request_key: channel.offer.request_key }), PROVOKED);
}

export async function acceptBadly(friends: Friends): Promise<void> {
  const earlier = await friends.open();
  const channel = await friends.draft();
  const { initiator, responder } = channel;
  required(await friends.offer(channel));
  await friends.status();
  await initiator.send(initiator.seal(), PROVOKED);
  await friends.status();
  await initiator.accept({}, PROVOKED);
  for (const change of [
    STRAY,
    { signature: forgery() },
    { signature: earlier.responder.acceptance().signature },
  ])
    await responder.accept(change, PROVOKED);
  await friends.activate(channel);
  await friends.offer(new Channel(friends, initiator.own, responder.own), PROVOKED);
  await friends.status();
}

export async function closeInUse(friends: Friends): Promise<void> {
  const channel = await friends.open();
  const { initiator, responder } = channel;
  await initiator.say();
  await initiator.call("private_channel_close", STRAY, PROVOKED);
  required(await friends.close(channel));
  await responder.send(responder.seal(), PROVOKED);
  await responder.receive();
  await friends.status();
}

export async function intrude(friends: Friends): Promise<void> {
  const { stranger, statusRequest } = friends;
  if (!stranger) throw new Skip("the accounts file has no stranger");
  // Its own key shows the audit whose token this is.
  await stranger.newKey();
  const { initiator } = await friends.open();
  await stranger.call(statusRequest, PROVOKED);
  await stranger.call({ operation: "private_channel_close", ...initiator.route }, PROVOKED);
}

export async function sendPlaintext(friends: Friends): Promise<void> {
  if (!friends.transcripts.profile.plaintext_operations?.length)
    throw new Skip("the profile names no plaintext_operations");
  const channel = await friends.open();
  await friends.chat();
  required(await friends.close(channel));
  await friends.chat();
}
