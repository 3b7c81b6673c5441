import { formatTime, parseTime } from "../../../base/time.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { isObject, type JsonObject, type Member } from "../../../core/reading/members.js";
import { defineOp, jsonIn, need, type Op } from "../../../tools/vectors/op.js";
import { fitting } from "../../../tools/vectors/reasons.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import { weekStart } from "../constructions/week.js";
import { FURTHEST_AHEAD_MS, OLDEST_OBSERVATION_MS } from "../rules/checkin.js";
import { reportFlaw } from "../rules/feedback-request.js";
import { ID_WINDOW_MS } from "../rules/id-time.js";
import { validate as isCheckin } from "../schemas/checkin.schema.js";
import { envelopeFlaw } from "../wire/envelope-flaws.js";
import { readSentEnvelope } from "../wire/envelope.js";

function timeIn(text: string): number {
  return need(parseTime(text), "a time is not RFC 3339");
}

function idTime(id: string): number {
  need(isUlid(id) || !isUlid(id.toUpperCase()), "a ULID with lower-case letters");
  return ulidTime(need(isUlid(id) && id, "not a canonical ULID"));
}

function rootOf(json: string): Member<JsonObject> {
  const value = jsonIn(json);
  return { name: "", value: need(isObject(value) && value, "not an object") };
}

export const CHECK_OPS: readonly Op[] = [
  defineOp("checkin-validate", ["accepted"], ({ json, now }: { json: string; now: string }) => {
    const { observed_at: text } = fitting(isCheckin, jsonIn(json), "a check-in");
    need(formatTime(timeIn(text)) === text, "observed_at is not canonical UTC");
    const age = timeIn(now) - timeIn(text);
    need(age <= OLDEST_OBSERVATION_MS, "observed_at is more than seven days old");
    need(-age <= FURTHEST_AHEAD_MS, "observed_at is more than five minutes ahead");
    return { accepted: true };
  }),

  defineOp("envelope-check", ["accepted"], ({ json }: { json: string }, crypto) => {
    const flaw = envelopeFlaw(readSentEnvelope(crypto, rootOf(json)));
    return { accepted: need(!flaw, flaw?.what ?? "") };
  }),

  defineOp("ulid", ["time_ms"], ({ id }: { id: string }) => ({ time_ms: idTime(id) })),

  defineOp("id-window", ["time_ms", "accepted"], (input: { id: string; received_at: string }) => {
    const time = idTime(input.id);
    const isNear = Math.abs(time - timeIn(input.received_at)) <= ID_WINDOW_MS;
    return { time_ms: time, accepted: need(isNear, "the id's time is more than five minutes off") };
  }),

  defineOp("receipt-week", ["week"], (input: { received_at: string }) => ({
    week: weekStart(timeIn(input.received_at)),
  })),

  defineOp("feedback-check", ["context_bytes", "request_bytes", "accepted"], ({ json }: { json: string }) => {
    const root = rootOf(json);
    const flaw = reportFlaw(root, json);
    return {
      context_bytes: Buffer.byteLength(tryCanonicalJson(root.value["context"]) ?? ""),
      request_bytes: Buffer.byteLength(json),
      accepted: need(!flaw, flaw?.what ?? ""),
    };
  }),
];
