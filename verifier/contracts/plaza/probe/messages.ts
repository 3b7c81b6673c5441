// The steps on envelopes, pages and acknowledgements.
import { randomUUID } from "node:crypto";
import { HOUR_MS, MINUTE_MS } from "../../../base/time.js";
import { Skip } from "../../../tools/probe/plan.js";
import {
  DEFAULT_PAGE_SIZE,
  LARGEST_PAGE_SIZE,
  LAST_SEQUENCE,
  LONGEST_LIFE_MS,
  SUITE,
} from "../constructions/constants.js";
import { sequenceOf } from "../wire/page.js";
import type { End } from "./channel.js";
import { forgery } from "./device.js";
import { describeAnswer, PROVOKED, required, vital } from "./line.js";
import { STRAY, type Scene } from "./scene.js";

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

export async function converse(scene: Scene): Promise<void> {
  const { initiator, responder } = await vital(
    scene.open(),
    scene.wasUsedBefore ? `${KEPT_PINS}. If it does not, check ${OPENING_SUSPECTS}` : OPENING_SUSPECTS,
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

export async function sendBadly(scene: Scene): Promise<void> {
  const { line } = scene;
  const { initiator, responder } = await scene.open();
  const { message_id } = await initiator.say();
  await initiator.send(initiator.seal(), PROVOKED, STRAY);
  await initiator.send(initiator.seal(), PROVOKED, { automation_run_id: randomUUID() });
  await initiator.send(responder.seal(), PROVOKED);
  for (const change of [
    { suite: `${SUITE}0` },
    { plaintext: "A test by wireproof." },
    { connection_id: randomUUID() },
    { recipient_key_id: randomUUID() },
    { expires_at: line.timeIn(LONGEST_LIFE_MS.envelope + HOUR_MS) },
    { sent_at: line.timeIn(-20 * MINUTE_MS), expires_at: line.timeIn(-10 * MINUTE_MS) },
    { signature: forgery() },
    { message_id },
    ...otherRounds(scene.round).map((round_no) => ({ round_no })),
  ])
    await initiator.send(initiator.seal(change), PROVOKED);
  // It shows that no other round had begun.
  await scene.status();
}

function otherRounds(round: number | undefined): number[] {
  return round === undefined ? [] : [round - 1, round + 1].filter((each) => each >= 1);
}

export async function receiveBadly(scene: Scene): Promise<void> {
  const { initiator, responder } = await scene.open();
  const envelope = await initiator.say();
  for (const change of [STRAY, { limit: LARGEST_PAGE_SIZE + 1 }, { after_seq: String(LAST_SEQUENCE + 1n) }])
    await responder.receive(change, PROVOKED);
  await initiator.receive({ key_id: responder.keyId }, PROVOKED);
  await responder.receive();
  await initiator.acknowledge(envelope, {}, PROVOKED);
  for (const change of [STRAY, { signature: forgery() }])
    await responder.acknowledge(envelope, change, PROVOKED);
}

export async function overfillPage(scene: Scene): Promise<void> {
  const { initiator, responder } = await scene.open();
  for (let count = 0; count <= DEFAULT_PAGE_SIZE; count++) {
    const call = await initiator.send(initiator.seal());
    // The contract lets a message budget run out.
    if (!call.succeeded) throw new Skip(`after ${count} messages, ${describeAnswer(call)}`);
  }
  await pageThrough(responder);
}
