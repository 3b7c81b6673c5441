// How one caller's deletions stand, taken together. Each that removed something needs a later whole read that shows it gone.
import { derived, isDone, mayHaveLanded, type Shown, type Standing, type Timed } from "../../../contract.js";
import { isUlid } from "../constructions/ulid.js";
import {
  isConsent,
  isDelete,
  isPage,
  type DeleteEvent,
  type HappinessEvent,
  type PageEvent,
  type Version,
} from "../events.js";
import type { Account, Traversal } from "../state/account.js";
import { isRetryable, stoppedAt, type Reading, type Stock } from "./stock.js";

/** A deletion that no read has tested yet. */
interface Awaited {
  readonly deletion: DeleteEvent;
  /** There was something to delete, so a read could fail it. */
  readonly wasStored: boolean;
  /** What showed the record stored. A slow create may land after the deletion, and after a read. */
  readonly proof?: HappinessEvent | undefined;
}

interface Return {
  readonly deletion: DeleteEvent;
  readonly page: PageEvent;
}

export function shown(deletion: DeleteEvent): Shown {
  const { at, id, receipt } = deletion;
  return {
    shows: id === undefined ? "the delete-all" : "a deletion",
    at,
    ...(receipt && isDone(deletion) && { receipt }),
  };
}

export class Deletions {
  /** The records that a page held after their deletion, each with the first such page. */
  readonly returned = new Map<Version, Return>();
  /** Both by id. `undefined` stands for whatever else a delete-all removes: consent, and records that were never seen. */
  private readonly awaited = new Map<string | undefined, Awaited>();
  private readonly failed = new Map<string | undefined, DeleteEvent>();
  private hasConsent = false;
  private lastConsent: HappinessEvent | undefined;
  /** An export that showed consent after a delete-all, with nothing to say that it was given again. */
  private consentKept: Return | undefined;
  private confirmed: { readonly deletion: DeleteEvent; readonly traversal: Traversal } | undefined;

  constructor(
    private readonly account: Account,
    private readonly stock: Stock,
  ) {}

  /** Call before the stock takes the event. */
  take(event: HappinessEvent, reading: Reading | undefined): void {
    if (isDelete(event)) this.takeDeletion(event);
    if (isPage(event)) this.takePage(event);
    if (isConsent(event) && isDone(event)) {
      this.lastConsent = event;
      this.hasConsent ||= !!event.result?.enabled;
    }
    // A traversal that lacks other records, or whose ids are masked, shows nothing by lacking these.
    if (reading && !reading.lacksSome && reading.traversal.ids.every(isUlid)) this.test(reading);
  }

  standing(): Standing | undefined {
    const { account, confirmed } = this;
    const { deletes, history } = account;
    const [success, [failure], [returned = this.consentKept], [awaited]] = [
      deletes.findLast(isDone) ?? confirmed?.deletion,
      this.failed.values(),
      this.returned.values(),
      this.awaited.values(),
    ];
    const stop = failure ?? (success ? undefined : deletes.at(-1));
    if (stop || !success) return stop && stoppedAt(stop, account);
    if (returned) {
      const evidence = [shown(returned.deletion), { shows: "a later read", at: returned.page.at }];
      return { state: "unconfirmed", reason: "A later read held a record that may predate it.", evidence };
    }
    // No read shows a projection's key.
    const wipe = this.stock.deletionOf(undefined);
    if (wipe?.leavesKeys)
      return {
        state: "unconfirmed",
        reason: "Its receipt says that some keys remain.",
        evidence: [shown(wipe)],
      };
    if (awaited || !confirmed) {
      const reason = awaited
        ? "No later whole read shows all of it gone."
        : "Nothing that it covers was seen stored, so no read could test it.";
      return { state: "unconfirmed", reason, evidence: [shown(awaited?.deletion ?? success)] };
    }
    const { deletion, traversal } = confirmed;
    const sending = history.sendingOf(deletion);
    return {
      state: "confirmed",
      ...(this.stock.live.size > 0 && { reason: "Records that it did not cover are still stored." }),
      evidence: [shown(deletion), { shows: "the read that found it gone", at: traversal.last.at }],
      given: derived(
        true,
        history.before(sending, traversal.span),
        account.noneSince(sending, traversal.span),
      ),
    };
  }

  private takeDeletion(deletion: DeleteEvent): void {
    const { stock, failed } = this;
    const { id } = deletion;
    const isFirst = !stock.deletionOf(id);
    // A server's error may leave keys that no read shows, so only a retry settles it.
    if (mayHaveLanded(deletion) && deletion.status < 500) this.expect(deletion, isFirst);
    if (!isDone(deletion)) {
      const hasTarget = id === undefined ? stock.live.size > 0 || this.hasConsent : stock.live.has(id);
      if (hasTarget || (isFirst && isRetryable(deletion))) failed.set(id, deletion);
    } else if (id === undefined) {
      failed.clear();
      this.hasConsent = false;
    } else {
      failed.delete(id);
    }
  }

  /** A deletion that is repeated with nothing stored in between needs no read of its own. */
  private expect(deletion: DeleteEvent, isFirst: boolean): void {
    const { live, doubtful } = this.stock;
    const { id, listedIds, isUnread } = deletion;
    const liveIds = new Set(deletion.liveIds);
    const isStored = (each: string): boolean => live.has(each) || liveIds.has(each);
    const mayBeStored = (each: string): boolean =>
      isStored(each) || doubtful.has(each) || (isFirst && listedIds?.includes(each) !== false);
    const ids = id === undefined ? [...live.keys(), ...liveIds, ...doubtful] : [id].filter(mayBeStored);
    for (const each of ids) {
      const wasStored = isStored(each) || !!this.awaited.get(each)?.wasStored;
      this.awaited.set(each, { deletion, wasStored, proof: live.get(each)?.proof });
    }
    // Where the recorder lost the id, only a read without any older record shows it gone.
    if (id === undefined ? isFirst || ids.length > 0 || this.hasConsent : isUnread)
      this.awaited.set(undefined, { deletion, wasStored: id === undefined && this.hasConsent });
  }

  private takePage(page: PageEvent): void {
    const { stock, account } = this;
    for (const version of page.versions ?? []) {
      const deletion = stock.deletionOf(version.id);
      if (!deletion || this.returned.has(version) || !account.history.before(deletion, page)) continue;
      if (!stock.mayBeNewer(version, deletion, page)) this.returned.set(version, { deletion, page });
    }
    const wipe = stock.deletionOf(undefined);
    if (wipe && account.history.before(wipe, page) && this.keepsConsent(wipe, page))
      this.consentKept ??= { deletion: wipe, page };
  }

  /** The page shows a consent record, and nothing says that it was given again since the delete-all. */
  private keepsConsent(wipe: DeleteEvent, { consent }: PageEvent): boolean {
    const { history } = this.account;
    if (!(consent?.enabled || consent?.revision)) return false;
    const isNewer =
      (this.lastConsent && history.mayPrecede(wipe, this.lastConsent)) ||
      (consent.since ?? -Infinity) > history.serverTime(wipe).value.latest;
    return !isNewer;
  }

  private test({ traversal, listed }: Reading): void {
    const { history } = this.account;
    for (const [id, { deletion, wasStored, proof }] of this.awaited) {
      const isGone =
        id === undefined
          ? [...listed.values()].every((version) => this.stock.mayBeNewer(version, deletion, traversal.last))
          : !listed.has(id);
      const isEarlier = (event: Timed): boolean => !!history.before(event, traversal.span);
      if (id === undefined && !isDone(deletion) && this.keepsConsent(deletion, traversal.last)) continue;
      if (!isGone || !isEarlier(history.sendingOf(deletion)) || (proof && !isEarlier(proof))) continue;
      this.awaited.delete(id);
      if (this.failed.get(id) === deletion) this.failed.delete(id);
      // Only an export shows the consent.
      if (wasStored && (id !== undefined || traversal.last.consent?.enabled === false))
        this.confirmed = { deletion, traversal };
    }
  }
}
