// Another tool's log quotes many replies. Read as one, its records would seem mixed up and out of order.
import { holdsArray, holdsObject, type Member } from "../../../base/members.js";

/** A reply may give a member both at its top and in an object about paging. */
const MOST_COPIES = 2;

/** A list of one may be a mere wrapper. */
export function isInList({ parent }: Member): boolean {
  return parent !== undefined && ((holdsArray(parent) && parent.value.length > 1) || isInList(parent));
}

/** Whether a member that a reply has once stands in a list, or in many places. */
export function isRepeated(members: readonly Member[], name: string): boolean {
  const copies = members.filter((member) => member.name === name);
  return copies.length > MOST_COPIES || copies.some(isInList);
}

export function quotesExchange(member: Member): boolean {
  return holdsObject(member) && "request" in member.value && "response" in member.value;
}
