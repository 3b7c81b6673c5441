// Which consent of one caller may be in force, at any time.
import { groupBy, lazy } from "../../../base/collections.js";
import {
  derived,
  despiteGaps,
  shownBy,
  type Change,
  type Claim,
  type Possibility,
  type Register,
  type Timed,
} from "../../../contract.js";
import { isPage, NO_CONSENT, type Consent, type HappinessEvent } from "../events.js";
import type { Account, Attempt } from "./account.js";
import { HANDLER_CAP_MS, isExact, rangeAt } from "./records.js";

type ConsentState = "unknown" | Consent;
type Shown = Change<Consent, HappinessEvent>;
/** The consents that may have been in force. */
export type InForce = Claim<readonly Possibility<ConsentState, HappinessEvent>[]>;

/** What an opt-in with no reply may have left. Sharing one state keeps any number of lost writes as cheap as one. */
const SOME_CONSENT: Consent = { ...NO_CONSENT, enabled: true };

/** Undefined if one of them is unknown. */
export function consentsIn({ value }: InForce): Consent[] | undefined {
  const states = value.map(({ state }) => state);
  return states.every((state) => state !== "unknown") ? states : undefined;
}

export function surely(enabled: boolean, { value }: InForce): boolean {
  return value.every(({ state }) => state !== "unknown" && state.enabled === enabled);
}

export function wasWiped({ value }: InForce): boolean {
  return value.every(({ event }) => event?.kind === "delete-all");
}

/** Every revision that may be in force, when all are known. */
export function revisionsOf(inForce: InForce): number[] | undefined {
  const revisions = consentsIn(inForce)?.map(({ revision }) => revision);
  return revisions?.every((each) => each !== undefined)
    ? [...new Set(revisions)].sort((a, b) => a - b)
    : undefined;
}

/** Revisions may start over after a delete-all, so it takes the exact time too to tell one record from all others. */
function nameOf(state: ConsentState): string | undefined {
  const isNamed = state !== "unknown" && state.revision !== undefined && isExact(state.since);
  return isNamed ? `${state.revision} ${state.since}` : undefined;
}

export class Consents {
  private readonly changes: Change<ConsentState, HappinessEvent>[] = [];
  private readonly register: Register<ConsentState, HappinessEvent>;
  private readonly shownByRevision = lazy(() =>
    groupBy(this.changes as Shown[], ({ certain, state }) => (certain ? state.revision : undefined)),
  );

  constructor(private readonly account: Account) {
    const { history, caller, consents, wipes, pages } = account;
    const { changes } = this;
    const note = (event: HappinessEvent, state: ConsentState): void => {
      if (event.effect !== "none") changes.push({ event, state, certain: event.effect === "done" });
    };
    for (const write of consents) {
      const { result, effect } = write;
      note(
        write,
        !result ? "unknown" : effect === "done" ? result : result.enabled ? SOME_CONSENT : NO_CONSENT,
      );
    }
    // A delete-all revokes before it deletes, and both steps leave consent off at no known revision.
    for (const wipe of wipes) note(wipe, NO_CONSENT);
    for (const page of pages) if (page.consent) note(page, page.consent);
    this.register = history.register<ConsentState>({
      owner: caller,
      empty: NO_CONSENT,
      unknown: "unknown",
      changes,
      isRead: isPage,
      longestWriteMs: HANDLER_CAP_MS,
    });
  }

  during(event: Timed): InForce {
    return this.register.during(event);
  }

  /** The replies that show this very consent record. */
  showing(state: ConsentState): Shown[] {
    const name = nameOf(state);
    const sameRevision = name && this.shownByRevision().get((state as Consent).revision as number);
    return sameRevision ? sameRevision.filter((each) => nameOf(each.state) === name) : [];
  }

  /** The same answer, with no need for a capture without gaps if one record shows before the event and after it. */
  throughout(inForce: InForce, event: Timed): InForce {
    const { history } = this.account;
    const names = new Set(inForce.value.map(({ state }) => nameOf(state)));
    const sightings = names.size === 1 ? this.showing(inForce.value[0]?.state ?? "unknown") : [];
    const earlier = sightings.find((each) => history.before(each.event, event))?.event;
    const later = sightings.findLast((each) => history.before(event, each.event))?.event;
    if (!earlier || !later) return inForce;
    return derived(
      inForce.value,
      history.before(earlier, event),
      history.before(event, later),
      shownBy(true, later),
    );
  }

  /** The caller expected a revision that no reply had come up to, so it made writes that the inputs lack. */
  private readonly knowsMore = lazy(() => {
    const highest = [...this.shownByRevision().keys()].reduce((a, b) => Math.max(a, b), 0);
    return this.account.consents.some(({ expected = 0 }) => expected > highest);
  });

  /** The consent that a check-in met. The reply settles what the order of the requests leaves open. */
  metBy(attempt: Attempt): InForce {
    const { history } = this.account;
    const { create } = attempt;
    const inForce = this.during(history.sendingOf(create));
    const { revision, receivedAt } = (this.account.isFresh(attempt) && create.version) || {};
    const saysOff = revision === null || revision === 0 || /consent/i.test(create.code ?? "");
    // Where requests overlap, the caller may have opted in unseen, and lost a race with its own revocation.
    if (saysOff && surely(false, inForce))
      return history.hasNoRaces(create) && !this.knowsMore()
        ? despiteGaps(inForce)
        : this.throughout(inForce, create);
    if (!revision || receivedAt === undefined) return inForce;
    const named = inForce.value.filter(
      ({ state }) => state !== "unknown" && state.enabled && state.revision === revision,
    );
    if (named.length > 0) return shownBy(named, ...named.flatMap(({ event }) => event ?? []));
    // A later export may show the record that was in force, and that it already was.
    const wasInForce = ({ state, event }: Shown): boolean =>
      state.enabled &&
      state.since !== undefined &&
      rangeAt(state.since).latest < receivedAt &&
      !!history.before(create, event);
    const later = consentsIn(inForce) ? undefined : this.shownByRevision().get(revision)?.find(wasInForce);
    return later ? shownBy([later], later.event) : inForce;
  }
}
