import { holdsBoolean, holdsInteger, memberAt, type Member } from "../../reading/members.js";
import { revisionOf, type Found } from "./record.js";

/** A consent record as a reply shows it. */
export interface ServedConsent {
  readonly enabled: Member<boolean> | undefined;
  readonly revision: Found<number> | undefined;
}

const FORMER = /expect|prev|prior|old|last|before/i;

function revisionIn(members: readonly Member[], enabled: Member | undefined): Member | undefined {
  const current = members.filter(({ name, value }) => !FORMER.test(name) && revisionOf(value) !== undefined);
  const labelled = current.filter(({ name }) => /revision|(^|_)rev$/i.test(name));
  const isBeside = (member: Member): boolean => member.parent === enabled?.parent;
  // Epoch times are integers too, but far larger than any revision.
  const unlabelled = current.filter(holdsInteger).filter((member) => isBeside(member) && member.value < 1e9);
  return labelled.find(isBeside) ?? labelled[0] ?? (unlabelled.length === 1 ? unlabelled[0] : undefined);
}

export function readConsent(members: readonly Member[], revisionPointer?: string): ServedConsent {
  const current = members.filter(({ parent }) => !parent?.parent || !FORMER.test(parent.name));
  const enabled = current.filter(holdsBoolean).find(({ name }) => /^(consent_?)?enabled$/i.test(name));
  const member = memberAt(members, revisionPointer) ?? revisionIn(current, enabled);
  const value = revisionOf(member?.value);
  return { enabled, revision: member && value !== undefined ? { member, value } : undefined };
}
