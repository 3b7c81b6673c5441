import { holdsArray, holdsText, pathOf, type Member } from "../../reading/members.js";
import { ADDRESS_PATTERN } from "../constructions/address.js";

const CHECKIN_KEY = new RegExp(`(?:^|/)checkins/${ADDRESS_PATTERN.source}/([^/]+)$`);
const LEFT_OVER = /remain|left|surviv|undeleted|not_deleted|pending|fail/i;

export interface StorageKey {
  readonly member: Member<string>;
  readonly owner: string;
  /** Set on the key of a check-in. */
  readonly checkinId: string | undefined;
  /** It stands under a name that says it was not deleted. */
  readonly isLeftOver: boolean;
}

/** What a delete reply says was in the store. */
export interface Receipt {
  readonly keys: readonly StorageKey[];
  readonly hasList: boolean;
  /** It lists keys in no form but the contract's, so a check-in that is not among them was left out. */
  readonly isLegible: boolean;
}

function isListed({ parent }: Member): boolean {
  return parent !== undefined && (holdsArray(parent) || isListed(parent));
}

function keyOf(member: Member<string>): StorageKey[] {
  const owner = member.value.includes("/") ? ADDRESS_PATTERN.exec(member.value)?.[0] : undefined;
  if (owner === undefined) return [];
  return [
    {
      member,
      owner,
      checkinId: CHECKIN_KEY.exec(member.value)?.[1],
      isLeftOver: LEFT_OVER.test(pathOf(member)),
    },
  ];
}

export function readReceipt(members: readonly Member[]): Receipt {
  // Text with a space in it is a caveat, not a key.
  const tokens = members.filter(holdsText).filter(({ value }) => !value.includes(" "));
  const keys = tokens.flatMap(keyOf);
  // A key may stand in an object of its own, beside such things as its version.
  const known = new Set(tokens.filter(({ value }) => isContractKey(value)).map(({ parent }) => parent));
  const isForeignForm = (member: Member<string>): boolean =>
    isListed(member) &&
    (holdsArray(member.parent as Member) ? !isContractKey(member.value) : !known.has(member.parent));
  const hasList = keys.length > 0 || members.some(holdsArray);
  return { keys, hasList, isLegible: hasList && !tokens.some(isForeignForm) };
}

function isContractKey(text: string): boolean {
  return CHECKIN_KEY.test(text) || (/projection|consent/.test(text) && ADDRESS_PATTERN.test(text));
}
