// Records that first show in a page. Their own time of receipt says since when they were stored.
import { oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { derived, shownBy, type Claim, type Timed } from "../../../contract.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import { idOf } from "../events.js";
import type { Account, Sighting } from "./account.js";
import { CLOCK_SKEW_MS, deletionsIn, rangeAt } from "./records.js";

interface Latecomer extends Sighting {
  /** The latest time at which it can have been stored. A sanitiser that shifts times spares the one in the id. */
  readonly since: number;
}

/** In the order of their pages, each with the oldest of those from it on. */
const latecomersOf = oncePer(({ creates, sightings }: Account) => {
  const known = new Set(creates.map(idOf));
  const all = sightings().flatMap((sighting): Latecomer[] => {
    const { id, receivedAt = Infinity } = sighting.version;
    if (known.has(id) || !isUlid(id)) return [];
    known.add(id);
    const since = Math.max(rangeAt(receivedAt).latest, ulidTime(id));
    // One that comes back after a deletion is that clause's finding.
    return deletionsIn(sighting.before).length > 0 ? [] : [{ ...sighting, since }];
  });
  let oldest = all.at(-1) as Latecomer;
  const entryOf = (each: Latecomer): { first: Timed; oldest: Latecomer } => {
    if (each.since < oldest.since) oldest = each;
    return { first: each.page, oldest };
  };
  return all.reverse().map(entryOf).reverse();
});

/** A record that no page showed until after this span, although it had been received well before. */
export function storedBefore(span: Timed, account: Account): Claim<string> | undefined {
  const { history } = account;
  const entries = latecomersOf(account);
  const { oldest } = entries[countLeading(entries, ({ first }) => history.mayPrecede(first, span))] ?? {};
  const shownAfter = oldest && history.before(span, oldest.page);
  if (!shownAfter) return undefined;
  const time = history.serverTime(span);
  return oldest.since < time.value.earliest - CLOCK_SKEW_MS
    ? derived(oldest.version.id, time, shownAfter, shownBy(true, oldest.page))
    : undefined;
}
