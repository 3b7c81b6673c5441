// A record's own time of receipt says since when it was stored, where no reply showed it then.
import { addNew, groupBy, oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { derived, recordingOf, shownBy, type Claim, type Timed } from "../../../contract.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import type { Account, Sighting } from "./account.js";
import { CLOCK_SKEW_MS, deletionsIn, rangeAt } from "./records.js";

/** A record that is plainly new has a `received_at` well before its own Date, so the two come from different clocks. */
const hasTwoClocks = oncePer(({ attempts, history }: Account) =>
  attempts.some(({ create, before }) => {
    const isNew = create.status === 201 && deletionsIn(before).length === 0;
    const dated = history.serverTime(create).value.earliest;
    return isNew && (create.version?.receivedAt ?? Infinity) < dated - CLOCK_SKEW_MS / 2;
  }),
);

/** A record with this time of receipt was stored well before the event began. */
export function receivedBefore(receivedAt: number, event: Timed, account: Account): Claim | undefined {
  const time = account.history.serverTime(event);
  return receivedAt < time.value.earliest - CLOCK_SKEW_MS && !hasTwoClocks(account) ? time : undefined;
}

interface Latecomer {
  readonly page: Timed;
  /** Of the records that first show in this page or a later one, the one that was stored first. */
  readonly oldest: Sighting;
}

/** The latest time at which it can have been stored. A sanitiser that shifts times spares the one in the id. */
function storedBy({ version: { id, receivedAt = Infinity } }: Sighting): number {
  return isUlid(id) ? Math.max(rangeAt(receivedAt).latest, ulidTime(id)) : Infinity;
}

function latecomersAmong(sightings: readonly Sighting[]): Latecomer[] {
  const seen = new Set<string>();
  const firsts = sightings.filter(({ version: { id } }) => addNew(seen, id));
  const latestFirst: Latecomer[] = [];
  // One that comes back after a deletion is that clause's finding.
  for (const first of firsts.filter(({ before }) => deletionsIn(before).length === 0).reverse()) {
    const { oldest = first } = latestFirst.at(-1) ?? {};
    latestFirst.push({ page: first.page, oldest: storedBy(first) < storedBy(oldest) ? first : oldest });
  }
  return latestFirst.reverse();
}

/** By recording, since only one clock tells which sighting was the first. */
const latecomersOf = oncePer(({ sightings }: Account) => {
  const byRecording = groupBy(sightings(), ({ at }) => recordingOf(at));
  return new Map([...byRecording].map(([recording, own]) => [recording, latecomersAmong(own)]));
});

/** The id of a record that no page showed until after this span, although it had been received well before. */
export function storedBefore(span: Timed, account: Account): Claim<string> | undefined {
  const { history } = account;
  const all = latecomersOf(account).get(recordingOf(span.at)) ?? [];
  const { oldest } = all[countLeading(all, ({ page }) => history.mayPrecede(page, span))] ?? {};
  const receivedEarlier = oldest && receivedBefore(storedBy(oldest), span, account);
  return (
    receivedEarlier &&
    derived(oldest.version.id, receivedEarlier, history.before(span, oldest.page), shownBy(true, oldest.page))
  );
}
