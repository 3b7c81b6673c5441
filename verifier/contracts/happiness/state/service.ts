// One deployment's events, sorted into what the rules ask about.
import { groupBy, lazy } from "../../../base/collections.js";
import { withoutPrefix } from "../../../base/url.js";
import {
  byStart,
  derived,
  isDone,
  ourReading,
  type Claim,
  type History,
  type PartsHook,
  type Timed,
  type TimeRange,
} from "../../../contract.js";
import type { HappinessProfile } from "../../../settings/profile.schema.js";
import type { Needles } from "../../common/reading/needles.js";
import type { Tools } from "../decode.js";
import {
  isConsent,
  isCreate,
  isDelete,
  isFeedback,
  isFetch,
  isPage,
  isRedirect,
  type FeedbackEvent,
  type HappinessEvent,
  type PublicEvent,
} from "../events.js";
import { Account } from "./account.js";
import { Gate } from "./gate.js";
import { Recount } from "./recount.js";

export const SUNSET = Date.parse("2026-10-28T23:59:59Z");

const BY_RECORDERS_CLOCK = ourReading(
  "No Date header gives the server's time, so the recorder's stands in for it.",
);
const AFTER_SUNSET = ourReading(
  "After the sunset the owner may wipe the store, and nothing from then on shows that it still held data.",
);

/** A public read that showed this part. */
export type Showing<Part extends keyof PublicEvent> = PublicEvent & {
  readonly [Name in Part]: NonNullable<PublicEvent[Name]>;
};

function showing<Part extends keyof PublicEvent>(
  fetches: readonly PublicEvent[],
  part: Part,
): Showing<Part>[] {
  return fetches.filter((fetch): fetch is Showing<Part> => fetch[part] !== undefined);
}

/** The service took a write, or showed what it had stored. */
export function isSignOfLife(event: HappinessEvent): boolean {
  if (!isDone(event)) return false;
  if (isPage(event)) return !!event.versions?.length;
  if (isDelete(event)) return event.liveIds.length > 0;
  return isCreate(event) || isConsent(event) || (isFetch(event) && !!event.aggregate?.isPublished);
}

/** A long history is judged a few callers at a time. What the rules on the whole service ask for is rare, or is a first. */
export const PARTS: PartsHook<HappinessEvent> = {
  shardOf: ({ caller = "" }) => caller,
  tiesOf(event) {
    if (isCreate(event)) return [event.sent?.id];
    if (isDelete(event)) return [event.id ?? event.caller];
    if (!isPage(event)) return [];
    const { versions = [], foreign = [] } = event;
    return versions.map(({ id }) => id).concat(foreign.flatMap(({ id, owner }) => [id, owner]));
  },
  likenessOf(event) {
    const isRoutine = isCreate(event) || isConsent(event) || isPage(event) || isDelete(event);
    return isRoutine && event.caller && !event.isUnread && !isRedirect(event) ? "" : undefined;
  },
};

export class Service {
  readonly profile: HappinessProfile;
  /** The deployment without its path prefix. */
  readonly origin: string;
  /** Each known caller's requests in the history's sketch. These lists are all in order of start. */
  readonly callers: ReadonlyMap<string, readonly HappinessEvent[]>;
  readonly fetches: readonly PublicEvent[];
  readonly intake: readonly Showing<"isOpen">[];
  readonly discoveries: readonly Showing<"discovery">[];
  readonly aggregates: readonly Showing<"aggregate">[];
  readonly feedback: readonly FeedbackEvent[];
  readonly statedOwners: ReadonlySet<string>;
  readonly recount: Recount;
  readonly gate: () => Gate = lazy(() => new Gate(this));
  /** Seeds, keys and decrypted text, and the ciphertexts seen. Each is labelled with what it is. */
  readonly privateValues: () => Needles<string> = lazy(() =>
    this.tools.privateValues.forFeedback(this.tools.owners),
  );
  private readonly lastSignOfLife = lazy(() => {
    const lasts = Array.from(this.history.parts(), (part) => part.findLast(isSignOfLife));
    return lasts
      .filter((each) => !!each)
      .sort(byStart)
      .at(-1);
  });

  constructor(
    readonly history: History<HappinessEvent>,
    readonly tools: Tools,
    /** Every deployment's history, since feedback lives on another origin than check-ins. */
    readonly all: readonly History<HappinessEvent>[],
  ) {
    const { events, deployment } = history;
    this.profile = tools.profile;
    this.origin = withoutPrefix(deployment);
    this.callers = groupBy(events, ({ caller }) => caller);
    this.fetches = events.filter(isFetch);
    this.intake = showing(this.fetches, "isOpen");
    this.discoveries = showing(this.fetches, "discovery");
    this.aggregates = showing(this.fetches, "aggregate");
    this.feedback = events
      .filter(isFeedback)
      .filter(({ caller, status }) => caller !== undefined || status !== 401);
    this.statedOwners = new Set(this.fetches.flatMap(({ owner }) => owner ?? []));
    this.recount = new Recount(this);
  }

  /** One at a time, so that only one caller's state is in memory. */
  *accounts(): Generator<Account> {
    for (const part of this.history.parts()) {
      const neighbours = groupBy(part, ({ caller }) => caller);
      for (const caller of neighbours.keys()) yield new Account(caller, neighbours, this);
    }
  }

  /** When the event happened by the server's clock or, where nothing tells, by the recorder's. */
  timeOf(event: Timed): Claim<TimeRange> {
    const time = this.history.serverTime(event);
    if (time.value.earliest > -Infinity || time.value.latest < Infinity) return time;
    return derived({ earliest: event.start, latest: event.start }, BY_RECORDERS_CLOCK);
  }

  /** The sunset cannot explain a loss at this event. */
  isLive(event: HappinessEvent): boolean {
    return this.notWiped(event) !== AFTER_SUNSET;
  }

  /** The store had not been torn down, which is final, so any later sign of life shows it. Every proof of a loss rests on this. */
  notWiped(event: HappinessEvent): Claim | undefined {
    if (this.profile.graduated || isSignOfLife(event)) return undefined;
    if (this.timeOf(this.history.sendingOf(event)).value.latest <= SUNSET) return undefined;
    const last = this.lastSignOfLife();
    return (last && this.history.before(event, last)) ?? AFTER_SUNSET;
  }
}
