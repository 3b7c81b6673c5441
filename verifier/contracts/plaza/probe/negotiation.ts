// The steps on offers, acceptances and closing.
import { HOUR_MS } from "../../../base/time.js";
import { Skip } from "../../../tools/probe/plan.js";
import { LONGEST_LIFE_MS } from "../constructions/constants.js";
import { Channel } from "./channel.js";
import { forgery } from "./device.js";
import { PROVOKED, required } from "./line.js";
import { STRAY, type Scene } from "./scene.js";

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
