import { holdsBoolean, holdsInteger, memberAt, pathOf, type Member } from "../../../base/members.js";
import { revisionOf, type Found } from "./record.js";

/** A consent record as a reply shows it. */
export interface ServedConsent {
  readonly enabled: Member<boolean> | undefined;
  readonly revision: Found<number> | undefined;
}

const FORMER = /expect|prev|prior|old|last|before|^was$|superseded|replaced|(^|_)from(_|$)/i;
const PLAIN_REVISION = /^(new_?|current_?)?(consent_?)?rev(ision)?$/i;

function revisionIn(members: readonly Member[], enabled: Member | undefined): Member | undefined {
  const current = members.filter(({ name }) => !FORMER.test(name));
  const labelled = current.filter(({ name }) => /revision|(^|_)rev$/i.test(name));
  const plain = labelled.filter(({ name }) => PLAIN_REVISION.test(name));
  const numbers = (plain.length > 0 ? plain : labelled).filter(
    ({ value }) => revisionOf(value) !== undefined,
  );
  const isBeside = (member: Member): boolean => member.parent === enabled?.parent;
  if (plain.length > 0 || numbers.length === 1) return numbers.find(isBeside) ?? numbers[0];
  // Epoch times are integers too, but far larger than any revision.
  const unlabelled = current.filter(holdsInteger).filter((member) => isBeside(member) && member.value < 1e9);
  return unlabelled.length === 1 ? unlabelled[0] : undefined;
}

export function readConsent(members: readonly Member[], revisionPointer?: string): ServedConsent {
  const current = members.filter(({ parent }) => !parent?.parent || !FORMER.test(parent.name));
  // When the record has a member of its own, an `enabled` under another one is some other switch.
  const hasHolder = members.some(({ name, value }) => /consent$/i.test(name) && typeof value === "object");
  const enabled = current
    .filter(holdsBoolean)
    .filter((member) => !hasHolder || !member.parent?.parent || /consent/i.test(pathOf(member)))
    .find(({ name }) => /^(consent_?)?enabled$/i.test(name));
  const member = memberAt(members, revisionPointer) ?? revisionIn(current, enabled);
  const value = revisionOf(member?.value);
  return { enabled, revision: member && value !== undefined ? { member, value } : undefined };
}
