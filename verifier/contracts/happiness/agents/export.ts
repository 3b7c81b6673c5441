// How one caller's exports stand, taken together.
import { derived, isDone, type Shown, type Standing } from "../../../contract.js";
import { isDelete, isPage, type HappinessEvent, type PageEvent } from "../events.js";
import type { Account, Traversal } from "../state/account.js";
import { stoppedAt, type Reading, type Stock } from "./stock.js";

function pagesOf({ pages, last }: Traversal): Shown[] {
  const first = pages[0] as PageEvent;
  if (first === last) return [{ shows: "the export", at: last.at }];
  return [
    { shows: "the export's first page", at: first.at },
    { shows: "the export's last page", at: last.at },
  ];
}

export class Exports {
  /** The ids in any page. */
  readonly served = new Set<string>();
  private latest: PageEvent | undefined;
  /** An export has run to its end, and no record has shown up since. A try that stops early then loses nothing. */
  private isCurrent = false;
  private confirmed: Reading | undefined;
  private faulty: Reading | undefined;
  /** Since the last one that was confirmed: where one stopped, where one did whose records were then deleted, and one that cannot be followed. */
  private stopped: HappinessEvent | undefined;
  private forsaken: HappinessEvent | undefined;
  private broken: PageEvent | undefined;

  constructor(
    private readonly account: Account,
    private readonly stock: Stock,
  ) {}

  /** Call before the stock takes the event. */
  take(event: HappinessEvent, reading: Reading | undefined): void {
    if (this.stock.isNews(event)) this.isCurrent = false;
    if (isDelete(event) && isDone(event) && this.stock.live.size > 0) this.forsaken ??= this.stopped;
    if (!isPage(event) || event.kind !== "export") return;
    this.latest = event;
    for (const { id } of event.versions ?? []) this.served.add(id);
    if (!isDone(event) || (event.hasMore && event.next !== undefined)) {
      if (!this.isCurrent) this.stopped = event;
      return;
    }
    this.stopped = undefined;
    if (event.after !== undefined) this.forsaken = undefined;
    const isLegible = reading && !this.stock.hasUnnamed;
    if (!isLegible && !this.isCurrent) this.broken = event;
    this.isCurrent = true;
    if (reading?.lacksSome || reading?.altersSome) this.faulty ??= reading;
    else if (isLegible && reading.proof)
      [this.confirmed, this.forsaken, this.broken] = [reading, undefined, undefined];
  }

  standing(): Standing | undefined {
    const { account, latest, confirmed, faulty, broken } = this;
    const stopped = this.stopped ?? this.forsaken;
    if (!latest) return undefined;
    if (faulty) {
      const reason = faulty.lacksSome
        ? "It lacks a record that was seen stored, which a request outside the inputs may have deleted."
        : "It holds a record in another form than the one that was seen stored.";
      return { state: "unconfirmed", reason, evidence: pagesOf(faulty.traversal) };
    }
    if (stopped) return stoppedAt(stopped, account);
    if (broken || !confirmed?.proof) {
      const reason = broken
        ? "Its pages, or the ids of the records stored, cannot all be made out."
        : "No record was seen stored before it, so there is nothing to compare it with.";
      return {
        state: "unconfirmed",
        reason,
        evidence: [{ shows: "the last page read", at: (broken ?? latest).at }],
      };
    }
    const { proof, traversal } = confirmed;
    return {
      state: "confirmed",
      ...(!this.isCurrent && { reason: "Further records were stored after it." }),
      evidence: pagesOf(traversal),
      given: derived(
        true,
        account.history.before(proof, traversal.span),
        account.noneSince(proof, traversal.span),
      ),
    };
  }
}
