// Rules on a request's own form, and on a bundle or an envelope wherever it stands.
import { holdsObject, pointerTo, type JsonObject, type Member } from "../../../base/members.js";
import { DAY_MS, parseInstant } from "../../../base/time.js";
import {
  breach,
  inputRule,
  ourReading,
  recordedRight,
  RIGHT_ELSEWHERE,
  rightElsewhereOn,
  type Flaw,
  type Outcome,
  type Rule,
  type Scope,
} from "../../../contract.js";
import { describeDuration } from "../../common/reading/describe.js";
import { LONGEST_LIFE_MS } from "../constructions/constants.js";
import { eachCall, eachServed, type Served } from "../scopes.js";
import type { Call } from "../wire/call.js";

export type Artifact = Served["kind"];

/** `unreadable`: the members at issue are missing or malformed, which is the schema's finding and no pass here. */
type Inspect = (member: Member<JsonObject>, call: Call) => Flaw | "unreadable" | undefined;

export const NOUNS: Readonly<Record<Artifact, string>> = { bundle: "a bundle", envelope: "an envelope" };

const CARRIERS = { bundle: "private_key_publish", envelope: "private_send" } as const;

const YEAR_MS = 365 * DAY_MS;
const IMPLIED = ourReading("The contract implies this rule for what a relay serves, and does not state it.");

export function objectIn(call: Call, name: Artifact): Member<JsonObject> | undefined {
  const member = call.operation === CARRIERS[name] ? call.member(name) : undefined;
  return member && holdsObject(member) ? member : undefined;
}

/** An input rule that a request keeps or breaks by itself, whatever state the relay is in. */
export function formRule(
  calls: Scope<Call>,
  applies: (call: Call) => unknown,
  inspect: (call: Call) => Flaw | undefined,
): Rule[] {
  return inputRule(
    calls,
    (call) => (applies(call) ? call.asWritten : undefined),
    (_, call) => inspect(call),
  );
}

/** The same, on the bundle or the envelope of a request. */
export function sentRule(kind: Artifact, inspect: Inspect): Rule[] {
  const submissionOf = (call: Call): (Call["asWritten"] & { flaw: Flaw | undefined }) | undefined => {
    const member = objectIn(call, kind);
    if (!member) return undefined;
    const flaw = inspect(member, call);
    const { at, caller, kind: operation, handling } = call.asWritten;
    return flaw === "unreadable" ? undefined : { at, caller, kind: operation, handling, flaw };
  };
  return inputRule(eachCall.on(CARRIERS[kind]), submissionOf, ({ flaw }) => flaw);
}

/**
 * A reply shows what the relay stored, even when the upload is out of sight. Only the relay is blamed, since it may have
 * made the flaw. A sound copy proves no guard. Passing on a secret is a harm of its own, whatever was uploaded.
 */
export function servedRule(kind: Artifact, inspect: Inspect, { isDisclosure = false } = {}): Rule {
  const about = `served ${kind}`;
  // A recorder may treat replies otherwise than requests.
  const [sound, servedRight] = [recordedRight(about), rightElsewhereOn(about)];
  const judge = ({ member, call, wasTaken }: Served): Outcome | undefined => {
    const wasJudged = wasTaken && !isDisclosure;
    // Envelopes are too many to be inspected twice.
    if (wasJudged && kind === "envelope") return undefined;
    const flaw = inspect(member, call);
    if (flaw === "unreadable") return undefined;
    if (!flaw) return sound;
    if (wasJudged) return undefined;
    const given = (flaw.given ?? []).map((claim) => (claim === RIGHT_ELSEWHERE ? servedRight : claim));
    return breach({
      ...flaw,
      message: `The relay served ${flaw.what}.`,
      about,
      given: [...given, flaw.inferred && IMPLIED],
    });
  };
  return eachServed.on(kind).always("server", judge);
}

export function artifactRule(kind: Artifact, inspect: Inspect): Rule[] {
  return [...sentRule(kind, inspect), servedRule(kind, inspect)];
}

export function lifetimeRule(kind: Artifact): Rule[] {
  return artifactRule(kind, (member) => {
    const times = [kind === "bundle" ? "created_at" : "sent_at", "expires_at"].map((name) =>
      String(member.value[name]),
    );
    const [from, to] = times.map((time) => parseInstant(time));
    if (!from || !to) return "unreadable";
    const [whole, fraction] = [to.epochMs - from.epochMs, (to.fraction - from.fraction) * 1000];
    const isTooLong = whole - LONGEST_LIFE_MS[kind] + fraction > 0;
    if (!isTooLong && whole + fraction > 0) return undefined;
    const pointer = `${pointerTo(member)}/expires_at`;
    if (!isTooLong)
      return {
        what: `${NOUNS[kind]} that expires no later than it begins`,
        pointer,
        inferred: true,
        accepting: "suspect",
      };
    return {
      what: `${NOUNS[kind]} that lives too long`,
      pointer,
      expected: `at most ${describeDuration(LONGEST_LIFE_MS[kind])}`,
      observed: describeDuration(whole + fraction),
      // A recorder may put one date for every start or end, which seldom leaves a lifetime of under a year.
      ...(whole < YEAR_MS ? { isSurplus: true } : { given: [RIGHT_ELSEWHERE] }),
    };
  });
}
