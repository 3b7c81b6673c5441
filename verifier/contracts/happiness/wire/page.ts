import { isDeepStrictEqual } from "node:util";
import {
  holdsArray,
  holdsBoolean,
  holdsObject,
  membersOf,
  named,
  type Member,
} from "../../../base/members.js";
import { readConsent, type ServedConsent } from "./consent.js";
import type { ServedRecord } from "./record.js";

/** One page of a list or an export. */
export interface Page {
  /** All that the page holds besides its records. */
  readonly frame: readonly Member[];
  /** False when the page holds items that are not recognisable as records, or no list at all. */
  readonly isLegible: boolean;
  readonly hasMore: boolean | undefined;
  readonly next: string | undefined;
  /** `none`: the page shows that there is no consent record. Undefined when it cannot be told. */
  readonly consent: ServedConsent | "none" | undefined;
}

function consentIn(frame: readonly Member[], isFirstPage: boolean): Page["consent"] {
  if (isFirstPage && named(frame, "consent")?.value === null) return "none";
  const consent = readConsent(frame);
  if (consent.enabled) return consent;
  // Later pages may leave out what the first one gave.
  if (!isFirstPage) return undefined;
  const holders = frame.filter(({ name, parent }) => parent && /consent/i.test(name));
  if (holders.length > 0) return holders.every(({ value }) => value === null) ? "none" : undefined;
  // With nothing named for it, another object or flag could be the consent record in a shape that we do not know.
  const isStranger = (member: Member): boolean =>
    holdsObject(member)
      ? !frame.some(({ name, value, parent }) => parent === member && isPageMember(name, value))
      : member.value === true && !/^(ok|success|has_more)$/.test(member.name);
  return frame.some((member) => member.parent && isStranger(member)) ? undefined : "none";
}

function isPageMember(name: string, value: unknown): boolean {
  return Array.isArray(value) || ["has_more", "next_after", "snapshot", "consistency"].includes(name);
}

export function readPage(root: Member, records: readonly ServedRecord[], isFirstPage: boolean): Page {
  const containers = new Set(records.map(({ container }) => container.value));
  const list = records[0]?.container.parent?.value;
  const isCopy = (value: unknown): boolean =>
    Array.isArray(value) && value !== list && isDeepStrictEqual(value, list);
  const isRecord = ({ value, parent }: Member): boolean =>
    parent !== undefined && (containers.has(value) || isCopy(value));
  const frame = membersOf(root, isRecord).filter((member) => !isRecord(member));
  const cursor = named(frame, "next_after") ?? named(frame, /^next(_?(after|cursor|page))?$/i);
  const flag = frame.filter(holdsBoolean).find(({ name }) => /^(has_?)?more$/i.test(name));
  const next =
    typeof cursor?.value === "string" || typeof cursor?.value === "number" ? String(cursor.value) : "";
  const strayItems = frame.some(
    ({ parent, value }) => parent && holdsArray(parent) && !/\s/.test(typeof value === "string" ? value : ""),
  );
  return {
    frame,
    isLegible: !strayItems && (records.length > 0 || frame.some(holdsArray)),
    hasMore: flag?.value ?? (next !== "" || (cursor && !cursor.value ? false : undefined)),
    next: next === "" ? undefined : next,
    consent: consentIn(frame, isFirstPage),
  };
}
