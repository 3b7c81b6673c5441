// Rules on a bundle or an envelope, wherever it stands.
import { inputRule, type Flaw, type Inspection } from "../../../core/input-rule.js";
import type { Rule } from "../../../core/rule.js";
import { parseInstant } from "../../../base/time.js";
import { describeDuration } from "../../../core/reading/describe.js";
import { holdsObject, pointerTo, type JsonObject, type Member } from "../../../core/reading/members.js";
import { LONGEST_LIFE_MS } from "../constructions/constants.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";
import { servedRule, type Artifact } from "./served.js";

export function objectIn(call: Call, name: Artifact): Member<JsonObject> | undefined {
  const isCarrier = call.operation === (name === "bundle" ? "private_key_publish" : "private_send");
  const member = isCarrier ? call.member(name) : undefined;
  return member && holdsObject(member) ? member : undefined;
}

/** An input rule on the bundle or the envelope of a request. */
export function objectRule(
  name: Artifact,
  inspect: (member: Member<JsonObject>, call: Call) => Inspection,
): Rule[] {
  return inputRule(
    eachCall,
    (call) => (objectIn(call, name) ? call : undefined),
    (call) => inspect(objectIn(call, name) as Member<JsonObject>, call),
  );
}

/** The same, on those that replies hold too. */
export function artifactRule(
  kind: Artifact,
  inspect: (member: Member<JsonObject>, call: Call) => Flaw | undefined,
): Rule[] {
  return [...objectRule(kind, inspect), servedRule(kind, inspect)];
}

export function lifetimeFlaw(member: Member<JsonObject>, kind: Artifact): Flaw | undefined {
  const [from, to] = [kind === "bundle" ? "created_at" : "sent_at", "expires_at"].map((name) =>
    parseInstant(String(member.value[name])),
  );
  if (!from || !to) return undefined;
  const [whole, fraction] = [to.epochMs - from.epochMs, (to.fraction - from.fraction) * 1000];
  const noun = kind === "bundle" ? "a bundle" : "an envelope";
  const pointer = `${pointerTo(member)}/expires_at`;
  if (whole + fraction <= 0)
    return {
      what: `${noun} that expires no later than it begins`,
      pointer,
      inferred: true,
      accepting: "suspect",
    };
  if (whole - LONGEST_LIFE_MS[kind] + fraction <= 0) return undefined;
  const [expected, observed] = [
    `at most ${describeDuration(LONGEST_LIFE_MS[kind])}`,
    describeDuration(whole + fraction),
  ];
  return { what: `${noun} that lives too long`, pointer, expected, observed };
}
