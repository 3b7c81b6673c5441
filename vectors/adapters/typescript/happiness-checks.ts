// What Agent Happiness demands of check-ins, envelopes, ids and feedback.
import { canonical, parse } from "./canonical.js";
import { ALGORITHM, type Checkin, ENVELOPE_VERSION } from "./checkins.js";
import { demand, type Ops } from "./op.js";
import {
  base64url,
  boolean,
  integer,
  matching,
  members,
  oneOf,
  parseAs,
  text,
  wellFormed,
} from "./shapes.js";
import { DAY_MS, epochMs, MINUTE_MS, utf8 } from "./spelling.js";

const CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const ULID = matching(new RegExp(`^[${CROCKFORD}]{26}$`));
const PRESSURE = oneOf("unknown", "comfortable", "watch", "urgent");

const CHECKIN = members(
  {
    v: oneOf("agenthappiness.private-checkin:v0"),
    id: ULID,
    observed_at: matching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/),
    blocked: boolean,
    rework_count: integer(0, 100),
    runway_pressure: PRESSURE,
  },
  { self_assessment: text(280) },
);
const PROJECTION = members({
  blocked: boolean,
  rework_band: oneOf("none", "once", "repeated"),
  runway_pressure: PRESSURE,
});
// These members cannot add up to the request's cap of 8 KiB, so that needs no check of its own.
const ENVELOPE = members({
  v: oneOf(ENVELOPE_VERSION),
  id: ULID,
  alg: oneOf(ALGORITHM),
  nonce_b64url: base64url(12, 12),
  ciphertext_b64url: base64url(0, 4096),
  tag_b64url: base64url(16, 16),
  projection: (value) => value === null || PROJECTION(value),
});
const FEEDBACK = members(
  {
    spec: oneOf("ag3nt-feedback:v1"),
    target_app: oneOf("agenthappiness"),
    kind: oneOf("bug", "feature", "friction", "praise", "security", "other"),
    subject: text(200),
    body: text(8000),
  },
  {
    expected: text(2000),
    observed: text(2000),
    context: (value) => typeof value === "object" && value !== null && wellFormed(value),
  },
);

function ulidTime(id: string): number {
  demand(ULID(id), "not a canonical ULID");
  return [...id.slice(0, 10)].reduce((time, digit) => time * 32 + CROCKFORD.indexOf(digit), 0);
}

export const happinessCheckOps: Ops = {
  "checkin-validate"({ json, now }: { json: string; now: string }) {
    const ahead = epochMs(parseAs<Checkin>(CHECKIN, json).observed_at) - epochMs(now);
    demand(-7 * DAY_MS <= ahead && ahead <= 5 * MINUTE_MS, "observed_at is too far from now");
    return { accepted: true };
  },
  "envelope-check": ({ json }: { json: string }) => ({ accepted: ENVELOPE(parse(json)) }),
  ulid: ({ id }: { id: string }) => ({ time_ms: ulidTime(id) }),
  "id-window"({ id, received_at }: { id: string; received_at: string }) {
    const time_ms = ulidTime(id);
    demand(Math.abs(time_ms - epochMs(received_at)) <= 5 * MINUTE_MS, "the id is too far from its receipt");
    return { time_ms, accepted: true };
  },
  "receipt-week"({ received_at }: { received_at: string }) {
    const time = epochMs(received_at);
    const daysSinceMonday = (new Date(time).getUTCDay() + 6) % 7;
    return { week: new Date(time - daysSinceMonday * DAY_MS).toISOString().slice(0, 10) };
  },
  "feedback-check"({ json }: { json: string }) {
    const { context } = parseAs<{ context?: object }>(FEEDBACK, json);
    const context_bytes = context ? canonical(context).length : 0;
    const request_bytes = utf8(json).length;
    demand(context_bytes <= 2000, "the context is too large");
    demand(request_bytes <= 16384, "the request is too large");
    return { context_bytes, request_bytes, accepted: true };
  },
};
