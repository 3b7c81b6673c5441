// The steps that wait for something to run out.
import { SECOND_MS } from "../../../base/time.js";
import { Skip } from "../../../tools/probe/plan.js";
import type { Call } from "../wire/call.js";
import { Channel } from "./channel.js";
import { describeAnswer, PROVOKED, required, type Line } from "./line.js";
import type { Scene } from "./scene.js";

const SHORT_LIFE_MS = { least: 5 * SECOND_MS, most: 60 * SECOND_MS };
/** The requests that must fit into a short life, with some to spare. */
const REQUESTS_WHILE_ALIVE = 10;
/** The audit must be sure of the expiry, from a Date header that counts whole seconds. */
const MARGIN_MS = 2 * SECOND_MS;

function soon(line: Line): string {
  const life = SHORT_LIFE_MS.least + REQUESTS_WHILE_ALIVE * line.slowestMs;
  return line.timeIn(Math.min(life, SHORT_LIFE_MS.most));
}

function outlive(line: Line, expiry: string): Promise<void> {
  return line.guest.pause(Date.parse(expiry) + MARGIN_MS + line.slowestMs - line.now());
}

/** The contract sets no shortest life, so a relay may have one of its own. */
function demandShortLife(call: Call): void {
  if (call.handling === "refused") throw new Skip(`a short-lived ${describeAnswer(call)}`);
  required(call);
}

/** Opens a channel, sends on it, lets it expire, and tries what should and should not work then. */
async function useUp(scene: Scene, channel: Channel, { closesFirst = false } = {}): Promise<void> {
  const { initiator, responder, offer } = channel;
  demandShortLife(await scene.offer(channel));
  await scene.activate(channel);
  const envelope = await initiator.say({ expires_at: offer.expires_at });
  await responder.say({ expires_at: offer.expires_at });
  if (closesFirst) await scene.close(channel);
  await outlive(scene.line, offer.expires_at);
  await initiator.send(initiator.seal(), PROVOKED);
  await initiator.send(envelope);
  await initiator.receive();
  await scene.chat();
  await scene.status();
}

export async function renewChannel(scene: Scene): Promise<void> {
  const spare = await scene.friends[0].newKey();
  const old = await scene.draft({ expires_at: soon(scene.line) });
  const { initiator, responder } = old;
  await useUp(scene, old);
  if ((await scene.offer(new Channel(scene, spare, responder.own), PROVOKED)).succeeded) {
    await scene.status();
    throw new Skip("the relay took other keys, which left no channel to renew");
  }

  const renewed = new Channel(scene, responder.own, initiator.own);
  const offered = await scene.offer(renewed);
  await scene.status();
  required(offered);
  await scene.activate(renewed);
  await scene.offer(old);
  await scene.status();
  await initiator.send(initiator.seal(), PROVOKED);
  await responder.receive();
  await spare.agent.revoke(spare.device.bundle.key_id);
}

export async function expireKey(scene: Scene): Promise<void> {
  const [agent] = scene.friends;
  const expires_at = soon(scene.line);
  const holder = { agent, device: agent.newDevice({ expires_at }) };
  demandShortLife(await agent.publish(holder.device));
  // Once its key has expired nothing can renew the channel, and a relay need not close an expired one.
  await useUp(scene, await scene.draft({ expires_at }, holder), { closesFirst: true });
  await scene.offer(await scene.draft({}, holder), PROVOKED);
}
