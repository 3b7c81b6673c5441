import { holdsArray, holdsText, isObject, pathOf, type Member } from "../../../base/members.js";
import { ADDRESS_PATTERN, isAddress } from "../constructions/address.js";

const CHECKIN_KEY = new RegExp(`(?:^|/)checkins/${ADDRESS_PATTERN.source}/([^/]+)$`);
/** A key may start with a namespace that holds the app owner's address. */
const PREFIXED = new RegExp(`(?:checkins|(?:projection|consent)[\\w-]*)/(${ADDRESS_PATTERN.source})`);
const OBSERVATION_KEY = /(?:^|\/)projection-observations\/[^/]+\/[^/]+\/([^/]+)$/;
const LEFT_OVER = /remain|left|surviv|undeleted|not_deleted|pending|fail/i;
const NOT_LIVE = /absent|missing|not[_ ]?(found|live)|already|skipped|no_?op/i;
const LIVE = /exist|live|found|present|deleted|removed/i;
/** Such a member tells of the key once it has been deleted. */
const AFTERWARDS = /verified|after|now|left|remain|backup|tombstone/i;
const LIST_OF_LIVE = /key|checkin|record|observ|live|delet|remov|eras|purg|wip|destroy/i;
/** Such a list says where the handler looked, and not what it found. */
const LOOKED_AT = /checked|scanned|examined|considered|attempted|candidate|requested|target/i;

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

function listOf({ parent }: Member): Member | undefined {
  return parent && (holdsArray(parent) ? parent : listOf(parent));
}

/** What a member beside a key says of it, if it says anything. */
function liveBy([name, value]: [string, unknown]): boolean | undefined {
  if (typeof value === "string") return NOT_LIVE.test(value) ? false : undefined;
  if ((typeof value !== "boolean" && typeof value !== "number") || AFTERWARDS.test(name)) return undefined;
  return NOT_LIVE.test(name) ? !value : LIVE.test(name) ? Boolean(value) : undefined;
}

function wasLive(member: Member<string>, hasOneList: boolean): boolean | undefined {
  const [list, path] = [listOf(member), pathOf(member)];
  if (!list || (LOOKED_AT.test(path) && !/deleted/i.test(list.name))) return undefined;
  if (NOT_LIVE.test(path)) return false;
  const row = isObject(member.parent?.value) ? Object.entries(member.parent.value) : [];
  const [said, contrary] = new Set(row.map(liveBy).filter((each) => each !== undefined));
  // A row may tell of the key before its deletion and after it.
  if (contrary !== undefined) return undefined;
  return said ?? (hasOneList || LIST_OF_LIVE.test(list.name) || undefined);
}

function keyOf(member: Member<string>, hasOneList: boolean): StorageKey[] {
  const { value } = member;
  const owner = value.includes("/")
    ? (PREFIXED.exec(value)?.[1] ?? ADDRESS_PATTERN.exec(value)?.[0])
    : undefined;
  if (owner === undefined) return [];
  return [
    {
      member,
      owner,
      checkinId: CHECKIN_KEY.exec(member.value)?.[1],
      observedId: OBSERVATION_KEY.exec(member.value)?.[1],
      isLeftOver: LEFT_OVER.test(pathOf(member)),
      wasLive: wasLive(member, hasOneList),
    },
  ];
}

export function readReceipt(members: readonly Member[]): Receipt {
  // Text with a space in it is a caveat, not a key.
  const tokens = members.filter(holdsText).filter(({ value }) => !value.includes(" "));
  const hasOneList = members.filter(holdsArray).length === 1;
  // Keys may be the names of a map.
  const names = members.filter(({ name, parent }) => parent && name.includes("/"));
  const keys = [...tokens, ...names.map((member) => ({ ...member, value: member.name }))].flatMap((each) =>
    keyOf(each, hasOneList),
  );
  // A key may stand in an object of its own, beside such things as its version.
  const known = new Set(tokens.filter(({ value }) => isContractKey(value)).map(({ parent }) => parent));
  const isForeignForm = (member: Member<string>): boolean =>
    !!listOf(member) &&
    (holdsArray(member.parent as Member) ? !isContractKey(member.value) : !known.has(member.parent));
  const hasList = keys.length > 0 || members.some(holdsArray);
  return {
    keys,
    hasList,
    isLegible: hasList && !tokens.some(isForeignForm) && names.every(({ name }) => isContractKey(name)),
  };
}

/** The app's owner may be named in a link or a namespace, which is no key. */
export function anothersKey({ keys }: Receipt, caller: string): StorageKey | undefined {
  const isKey = (member: Member<string>): boolean =>
    PREFIXED.test(member.value) ||
    (!!listOf(member) && !member.value.includes(caller) && !member.value.includes("://"));
  return keys.find(({ owner, member }) => owner !== caller && isAddress(owner) && isKey(member));
}

function isContractKey(text: string): boolean {
  return CHECKIN_KEY.test(text) || (/projection|consent/.test(text) && ADDRESS_PATTERN.test(text));
}
