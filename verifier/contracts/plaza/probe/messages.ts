// The steps on envelopes, pages and acknowledgements.
import { randomUUID } from "node:crypto";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import { Skip } from "../../common/probe.js";
import {
  DEFAULT_PAGE_SIZE,
  LARGEST_PAGE_SIZE,
  LAST_SEQUENCE,
  LONGEST_LIFE_MS,
  SUITE,
} from "../constructions/constants.js";
import type { Call } from "../wire/call.js";
import { sequenceOf } from "../wire/page.js";
import { forgery } from "./agent.js";
import { Channel, type End } from "./channel.js";
import { STRAY, type Friends } from "./friends.js";
import { describeAnswer, PROVOKED, required, vital, type Relay } from "./relay.js";

/** Enough for the longest history here, and an end to a cursor that runs for ever. */
const MOST_PAGES = 4;

async function pageThrough(reader: End, limit?: number): Promise<void> {
  let after = 0n;
  for (let count = 0; count < MOST_PAGES; count++) {
    const { page } = await reader.receive({ after_seq: String(after), limit });
    const next = sequenceOf(page?.cursor?.value);
    if (next === undefined || next <= after || next > LAST_SEQUENCE) return;
    after = next;
  }
}

const OPENING_SUSPECTS = "that both plans are live, and the profile's offer, acceptance and digest layouts";
const KEPT_PINS =
  "whether the relay keeps the pins of an earlier channel: the probe's keys are new, so such a relay needs " +
  "a fresh friendship for each run";

export async function converse(friends: Friends): Promise<void> {
  const { initiator, responder } = await vital(
    friends.open(),
    friends.wasUsedBefore ? `${KEPT_PINS}. If it does not, check ${OPENING_SUSPECTS}` : OPENING_SUSPECTS,
  );
  const first = await vital(initiator.say(), "that the round is open, and the profile's envelope layouts");
  const answer = await responder.say();
  await initiator.say();
  await initiator.say();
  await pageThrough(responder, 2);
  await initiator.send(first);
  await initiator.receive();
  required(await responder.acknowledge(first));
  required(await initiator.acknowledge(answer));
  await pageThrough(responder, LARGEST_PAGE_SIZE);
}

export async function sendBadly(friends: Friends): Promise<void> {
  const { relay } = friends;
  const { initiator, responder } = await friends.open();
  const { message_id } = await initiator.say();
  await initiator.send(initiator.seal(), PROVOKED, STRAY);
  await initiator.send(initiator.seal(), PROVOKED, { automation_run_id: randomUUID() });
  await initiator.send(responder.seal(), PROVOKED);
  for (const change of [
    { suite: `${SUITE}0` },
    { plaintext: "A test by wireproof." },
    { connection_id: randomUUID() },
    { recipient_key_id: randomUUID() },
    { expires_at: relay.timeIn(LONGEST_LIFE_MS.envelope + HOUR_MS) },
    { sent_at: relay.timeIn(-20 * MINUTE_MS), expires_at: relay.timeIn(-10 * MINUTE_MS) },
    { signature: forgery() },
    { message_id },
    ...otherRounds(friends.round).map((round_no) => ({ round_no })),
  ])
    await initiator.send(initiator.seal(change), PROVOKED);
  // It shows that no other round had begun.
  await friends.status();
}

function otherRounds(round: number | undefined): number[] {
  return round === undefined ? [] : [round - 1, round + 1].filter((each) => each >= 1);
}

export async function receiveBadly(friends: Friends): Promise<void> {
  const { initiator, responder } = await friends.open();
  const envelope = await initiator.say();
  for (const change of [STRAY, { limit: LARGEST_PAGE_SIZE + 1 }, { after_seq: String(LAST_SEQUENCE + 1n) }])
    await responder.receive(change, PROVOKED);
  await initiator.receive({ key_id: responder.keyId }, PROVOKED);
  await responder.receive();
  await initiator.acknowledge(envelope, {}, PROVOKED);
  for (const change of [STRAY, { signature: forgery() }])
    await responder.acknowledge(envelope, change, PROVOKED);
}

export async function overfillPage(friends: Friends): Promise<void> {
  const { initiator, responder } = await friends.open();
  for (let count = 0; count <= DEFAULT_PAGE_SIZE; count++) {
    const call = await initiator.send(initiator.seal());
    // The contract lets a message budget run out.
    if (!call.succeeded) throw new Skip(`after ${count} messages, ${describeAnswer(call)}`);
  }
  await pageThrough(responder);
}

// The steps that wait for something to run out.

const SHORT_LIFE_MS = { least: 5 * SECOND_MS, most: 60 * SECOND_MS };
/** The requests that must fit into a short life, with some to spare. */
const REQUESTS_WHILE_ALIVE = 10;
/** The audit must be sure of the expiry, from a Date header that counts whole seconds. */
const MARGIN_MS = 2 * SECOND_MS;

function soon(relay: Relay): string {
  const life = SHORT_LIFE_MS.least + REQUESTS_WHILE_ALIVE * relay.slowestMs;
  return relay.timeIn(Math.min(life, SHORT_LIFE_MS.most));
}

function outlive(relay: Relay, expiry: string): Promise<void> {
  return relay.prober.pause(Date.parse(expiry) + MARGIN_MS + relay.slowestMs - relay.now());
}

/** The contract sets no shortest life, so a relay may have one of its own. */
function demandShortLife(call: Call): void {
  if (call.handling === "refused") throw new Skip(`a short-lived ${describeAnswer(call)}`);
  required(call);
}

/** Opens a channel, sends on it, lets it expire, and tries what should and should not work then. */
async function useUp(friends: Friends, channel: Channel, { closesFirst = false } = {}): Promise<void> {
  const { initiator, responder, offer } = channel;
  demandShortLife(await friends.offer(channel));
  await friends.activate(channel);
  const envelope = await initiator.say({ expires_at: offer.expires_at });
  await responder.say({ expires_at: offer.expires_at });
  if (closesFirst) await friends.close(channel);
  await outlive(friends.relay, offer.expires_at);
  await initiator.send(initiator.seal(), PROVOKED);
  await initiator.send(envelope);
  await initiator.receive();
  await friends.chat();
  await friends.status();
}

export async function renewChannel(friends: Friends): Promise<void> {
  const spare = await friends.agents[0].newKey();
  const old = await friends.draft({ expires_at: soon(friends.relay) });
  const { initiator, responder } = old;
  await useUp(friends, old);
  if ((await friends.offer(new Channel(friends, spare, responder.own), PROVOKED)).succeeded) {
    await friends.status();
    throw new Skip("the relay took other keys, which left no channel to renew");
  }

  const renewed = new Channel(friends, responder.own, initiator.own);
  const offered = await friends.offer(renewed);
  await friends.status();
  required(offered);
  await friends.activate(renewed);
  await friends.offer(old);
  await friends.status();
  await initiator.send(initiator.seal(), PROVOKED);
  await responder.receive();
  await spare.agent.revoke(spare.device.bundle.key_id);
}

export async function expireKey(friends: Friends): Promise<void> {
  const [agent] = friends.agents;
  const expires_at = soon(friends.relay);
  const holder = { agent, device: agent.newDevice({ expires_at }) };
  demandShortLife(await agent.publish(holder.device));
  // Once its key has expired nothing can renew the channel, and a relay need not close an expired one.
  await useUp(friends, await friends.draft({ expires_at }, holder), { closesFirst: true });
  await friends.offer(await friends.draft({}, holder), PROVOKED);
}
