import { holdsArray, holdsText, isObject, pathOf, type Member } from "../../../base/members.js";
import { ADDRESS_PATTERN, isAddress } from "../constructions/address.js";

const CHECKIN_KEY = new RegExp(`(?:^|/)checkins/${ADDRESS_PATTERN.source}/([^/]+)$`);
const OBSERVATION_KEY = /(?:^|\/)projection-observations\/[^/]+\/[^/]+\/([^/]+)$/;
const LEFT_OVER = /remain|left|surviv|undeleted|not_deleted|pending|fail/i;
const NOT_LIVE = /absent|missing|not_?found|already|skipped|requested|target/i;
/** Such a list says where the handler looked, and not what it found. */
const LOOKED_AT = /checked|scanned|examined|considered|attempted|candidate/i;

export interface StorageKey {
  readonly member: Member<string>;
  readonly owner: string;
  /** Set on the key of a check-in. */
  readonly checkinId: string | undefined;
  /** Set on the key of a check-in's projection. */
  readonly observedId: string | undefined;
  /** It stands under a name that says it was not deleted. */
  readonly isLeftOver: boolean;
  /** Whether the receipt says that it was live. A key outside any list may only echo the request. */
  readonly wasLive: boolean | undefined;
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

function wasLive(member: Member<string>): boolean | undefined {
  if (NOT_LIVE.test(pathOf(member))) return isListed(member) ? false : undefined;
  if (!isListed(member) || LOOKED_AT.test(pathOf(member))) return undefined;
  const row = isObject(member.parent?.value) ? Object.entries(member.parent.value) : [];
  const denies = ([name, value]: [string, unknown]): boolean =>
    typeof value === "boolean"
      ? (value ? NOT_LIVE : /exist|live|found|present|deleted|removed|erased/i).test(name)
      : typeof value === "string" && NOT_LIVE.test(value);
  return !row.some(denies);
}

function keyOf(member: Member<string>): StorageKey[] {
  const owner = member.value.includes("/") ? ADDRESS_PATTERN.exec(member.value)?.[0] : undefined;
  if (owner === undefined) return [];
  return [
    {
      member,
      owner,
      checkinId: CHECKIN_KEY.exec(member.value)?.[1],
      observedId: OBSERVATION_KEY.exec(member.value)?.[1],
      isLeftOver: LEFT_OVER.test(pathOf(member)),
      wasLive: wasLive(member),
    },
  ];
}

export function readReceipt(members: readonly Member[]): Receipt {
  // Text with a space in it is a caveat, not a key.
  const tokens = members.filter(holdsText).filter(({ value }) => !value.includes(" "));
  // Keys may be the names of a map.
  const names = members.filter(({ name, parent }) => parent && name.includes("/"));
  const keys = [...tokens, ...names.map((member) => ({ ...member, value: member.name }))].flatMap(keyOf);
  // A key may stand in an object of its own, beside such things as its version.
  const known = new Set(tokens.filter(({ value }) => isContractKey(value)).map(({ parent }) => parent));
  const isForeignForm = (member: Member<string>): boolean =>
    isListed(member) &&
    (holdsArray(member.parent as Member) ? !isContractKey(member.value) : !known.has(member.parent));
  const hasList = keys.length > 0 || members.some(holdsArray);
  return {
    keys,
    hasList,
    isLegible: hasList && !tokens.some(isForeignForm) && names.every(({ name }) => isContractKey(name)),
  };
}

export function anothersKey({ keys }: Receipt, caller: string): StorageKey | undefined {
  return keys.find(({ owner }) => owner !== caller && isAddress(owner));
}

function isContractKey(text: string): boolean {
  return CHECKIN_KEY.test(text) || (/projection|consent/.test(text) && ADDRESS_PATTERN.test(text));
}
