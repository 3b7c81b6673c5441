// The records that one caller was seen to hold, followed through its requests in order of start.
import { groupBy, lazy } from "../../../base/collections.js";
import { isDone, mayHaveLanded, type Standing } from "../../../contract.js";
import {
  idOf,
  isCreate,
  isDelete,
  isPage,
  type DeleteEvent,
  type HappinessEvent,
  type PageEvent,
  type Version,
} from "../events.js";
import type { Account, Traversal } from "../state/account.js";
import { deletionsIn } from "../state/records.js";

interface Seen {
  /** The first reply that showed it stored, since any deletion of its id. */
  readonly proof: HappinessEvent;
  readonly content: string | undefined;
}

/** A whole traversal, held against the records that were seen stored before it. */
export interface Reading {
  readonly traversal: Traversal;
  readonly listed: ReadonlyMap<string, Version>;
  /** What first showed that one of its records was stored before it. */
  readonly proof: HappinessEvent | undefined;
  /** It lacks one that no deletion in the inputs explains. */
  readonly lacksSome: boolean;
  readonly altersSome: boolean;
}

const RETRYABLE = [0, 408, 429, 499];
const UNANSWERED = [0, 502, 504];

export function isRetryable({ status }: HappinessEvent): boolean {
  return status >= 500 || RETRYABLE.includes(status);
}

/** The client made no further try after this request, which failed or left pages unread. */
export function stoppedAt(event: HappinessEvent, account: Account): Standing {
  const { at, start, status } = event;
  // A recorder that keeps no replies, or a gateway's only, says nothing of what the client got.
  if (UNANSWERED.includes(status) && !account.calls.some(isDone)) {
    const reason = "No request of this agent has a reply that shows a success.";
    return { state: "unconfirmed", reason, evidence: [{ shows: "the last request", at }] };
  }
  const fate =
    status === 0 ? "got no reply" : `${isRetryable(event) ? "failed" : "was refused"} with HTTP ${status}`;
  return {
    state: "incomplete",
    reason: isDone(event)
      ? "A page said that there was more, and the inputs hold no request for it."
      : `A request ${fate}, and the inputs hold no later one that succeeded.`,
    evidence: [{ shows: isDone(event) ? "the last page read" : "the request that failed", at }],
    given: account.noneSince(event, { at, start, end: Infinity }),
  };
}

export class Stock {
  readonly live = new Map<string, Seen>();
  /** Ids whose create has no clear reply, and no deletion after it. */
  readonly doubtful = new Set<string>();
  readonly stored = new Set<string>();
  readonly deleted = new Set<string>();
  /** A record was stored whose id the recorder lost, and no delete-all has followed. */
  hasUnnamed = false;
  firstProof: HappinessEvent | undefined;
  /** The latest to succeed of each id, and under `undefined` the latest delete-all. */
  private readonly deletions = new Map<string | undefined, DeleteEvent>();
  private readonly creates = lazy(() => groupBy(this.account.creates.filter(mayHaveLanded), idOf));

  constructor(private readonly account: Account) {}

  take(event: HappinessEvent): void {
    if (isPage(event)) this.takePage(event);
    else if (isDelete(event) && isDone(event)) this.takeDeletion(event);
    else if (isCreate(event) && mayHaveLanded(event)) {
      const [id, content] = [idOf(event), (event.sent ?? event.version)?.content];
      this.hasUnnamed ||= id === undefined && isDone(event);
      if (id === undefined) return;
      if (!isDone(event)) this.doubtful.add(id);
      else if (!this.live.has(id) || this.live.get(id)?.content !== content) this.see(id, event, content);
    }
  }

  /** Whether the reply shows a record that is not known to be stored. */
  isNews(event: HappinessEvent): boolean {
    if (isCreate(event)) return isDone(event) && !this.live.has(idOf(event) ?? "");
    return isPage(event) && !!event.versions?.some(({ id }) => !this.live.has(id));
  }

  /** The latest deletion that reached this id or, for no id, all of them. */
  deletionOf(id: string | undefined): DeleteEvent | undefined {
    const [own, wipe] = [this.deletions.get(id), this.deletions.get(undefined)];
    return own && wipe ? (own.start > wipe.start ? own : wipe) : (own ?? wipe);
  }

  /** A request in the inputs, or the record's own time of receipt, says that it came after the deletion. */
  mayBeNewer({ id, receivedAt = -Infinity }: Version, deletion: DeleteEvent, page: PageEvent): boolean {
    const { history } = this.account;
    const isBetween = (create: HappinessEvent): boolean =>
      history.mayPrecede(deletion, history.sendingOf(create)) && history.mayPrecede(create, page);
    return (
      receivedAt > history.serverTime(deletion).value.latest || !!this.creates().get(id)?.some(isBetween)
    );
  }

  /** Call at the traversal's last page. It stops at the first loss, so its cost is that of the traversal. */
  read(traversal: Traversal): Reading {
    const { history, records } = this.account;
    const { span, pages } = traversal;
    const listed = new Map(
      pages.flatMap(({ versions = [] }) => versions).map((version) => [version.id, version]),
    );
    const reading = {
      traversal,
      listed,
      proof: undefined as Reading["proof"],
      lacksSome: false,
      altersSome: false,
    };
    for (const [id, { proof, content }] of this.live) {
      if (!history.before(proof, span)) continue;
      const version = listed.get(id);
      // A delete-all without a reply may land at any later time, and would excuse every loss for good.
      const mayExplain = (deletion: HappinessEvent | undefined): boolean =>
        !!deletion &&
        history.mayPrecede(proof, deletion.kind === "delete" ? deletion : history.sendingOf(deletion));
      if (version) {
        reading.proof ??= proof;
        reading.altersSome ||= content !== undefined && version.content !== content;
      } else if ([this.deletionOf(id), ...deletionsIn(records.during(id, span))].some(mayExplain))
        this.remove(id);
      else return { ...reading, lacksSome: true };
    }
    return reading;
  }

  private takePage(page: PageEvent): void {
    for (const version of page.versions ?? []) {
      if (this.live.has(version.id)) continue;
      const deletion = this.deletionOf(version.id);
      // A page that overlaps a deletion may show what it removed.
      if (
        !deletion ||
        this.account.history.before(deletion, page) ||
        this.mayBeNewer(version, deletion, page)
      )
        this.see(version.id, page, version.content);
    }
  }

  private takeDeletion(deletion: DeleteEvent): void {
    const { id, liveIds } = deletion;
    this.deletions.set(id, deletion);
    const removed = id === undefined ? [...this.live.keys()] : this.live.has(id) ? [id] : [];
    for (const each of [...removed, ...liveIds]) this.remove(each);
    this.hasUnnamed &&= id !== undefined;
    if (id === undefined) this.doubtful.clear();
    else this.doubtful.delete(id);
  }

  private see(id: string, proof: HappinessEvent, content: string | undefined): void {
    this.firstProof ??= proof;
    this.live.set(id, { proof, content });
    this.stored.add(id);
  }

  private remove(id: string): void {
    this.live.delete(id);
    this.stored.add(id);
    this.deleted.add(id);
  }
}
