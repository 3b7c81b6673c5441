// Helpers that several rule files use.
import { oncePer } from "../../../base/collections.js";
import {
  ANSWER_UNCLEAR,
  byStart,
  GUARDED,
  inputRule,
  isDone,
  undecided,
  type Emit,
  type History,
  type Inspection,
  type Outcome,
  type Party,
  type Rule,
  type Submission,
  type Undecided,
} from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import { describeIf } from "../../common/reading/describe.js";
import type { PlazaEvent } from "../events.js";
import { eachHistory, eachRelay } from "../scopes.js";
import type { Delivery, Detail, Send } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";

export const ENVELOPE = `${REQUEST_BODY}/envelope`;

export const ONE_SIDE_ONLY: Undecided = undecided(
  "What the other agent did, out of sight, could explain what was seen.",
  "Add the other agent's capture, or declare one that holds all traffic.",
  "--complete",
);

export const CHANNEL_UNSEEN: Undecided = undecided(
  "The channel was negotiated outside the capture.",
  "Add a capture that holds its offer and acceptance.",
);

export const KEY_OWNER_UNKNOWN: Undecided = undecided(
  "The capture does not show whose key or token this is.",
  "Keep the Authorization header, or a pseudonym for it, and record a `private_status` reply.",
);

/** Numbers, times, ids and the contract's own labels. Other text could be a token or a message. */
const PUBLIC_TEXT =
  /^(-?[\d.e]{1,24}|\d{4}-[\dTtZz:.+ -]{5,36}|[\da-fA-F]{8}-[\da-fA-F-]{27}|agent-plaza[\w/.-]{0,12}|OKP|EC|RSA|(Ed|X)(25519|448)|current_agent|peer_agent|owner)$/;

export function show(value: unknown): string {
  return describeIf(PUBLIC_TEXT, value);
}

/** These run out or close too, and the relay checks them on every request. */
export const NAMES_AUTHORITY =
  /COMMISSION|PLAN|TOKEN|JWT|(API|ACCESS|AGENT)_?KEY|VISITOR|CREDENTIAL|SESSION|LOGIN|AUTH|GRANT|SCOPE|DELEGAT|OWNER|ACCOUNT|PRINCIPAL|IDENTITY|REVOK|FRIEND|CONNECTION/;
export const REFUSED_AS_INACTIVE = /CHANNEL.*(NOT_ACTIVE|INACTIVE)/;

/** The refusal's code, unless its status or its wording may be about the caller's authority. */
export function reasonOf({ handling, code = "" }: PlazaEvent): string {
  return handling === "refused" && !NAMES_AUTHORITY.test(code) ? code : "";
}

/** For a request that the relay had to refuse, and did not take. */
export function judgeRefusal({ handling }: PlazaEvent): Outcome {
  return handling === "refused" ? GUARDED : ANSWER_UNCLEAR;
}

type Select<T> = (relay: Relay) => Iterable<T>;

/** The caller that the whole history gives the exchange. */
function callerOf(event: PlazaEvent, { callers }: Relay): string | undefined {
  return callers.visitorOf(event) ?? event.claimed ?? callers.callerOf(event);
}

function attributed(event: PlazaEvent, relay: Relay): PlazaEvent {
  return { ...event, caller: callerOf(event, relay) };
}

export function historyRule<T extends Detail>(
  party: Party,
  select: Select<T>,
  check: (detail: T, relay: Relay) => Outcome | undefined,
): Rule {
  const run = (relay: Relay, emit: Emit): void => {
    for (const detail of select(relay)) {
      const outcome = relay.owns(detail.event) && check(detail, relay);
      if (outcome) emit(outcome, outcome.kind === "breach" ? attributed(detail.event, relay) : detail.event);
    }
  };
  return { scope: eachRelay, party, run };
}

/** Of a history rule's occasions only the earliest counts, whichever part has it. */
export function earliestOnly({ party, run }: Rule): Rule[] {
  const earliestIn = oncePer<History<PlazaEvent>, { event?: PlazaEvent; outcome?: Outcome }>(() => ({}));
  const gather = (relay: Relay): void =>
    run(relay, (outcome, occasion) => {
      const [earliest, event] = [earliestIn(relay.history), occasion as PlazaEvent];
      if (byStart(event, earliest.event ?? event) <= 0) Object.assign(earliest, { event, outcome });
    });
  return [
    { scope: eachRelay, party, run: gather },
    eachHistory.each(
      party,
      (history) => earliestIn(history).event,
      (_, history) => earliestIn(history).outcome,
    ),
  ];
}

export function historyInputRule<T extends Detail>(
  select: Select<T>,
  inspect: (detail: T, relay: Relay) => Inspection,
  /** Such a refusal neither bears this flaw out nor proves a guard against it. */
  mayHaveOtherReason?: (detail: T, relay: Relay) => boolean,
): [client: Rule, server: Rule] {
  function* submissions(relay: Relay): Generator<Submission & { readonly detail: T }> {
    for (const detail of select(relay)) {
      const { at, kind, handling: seen } = detail.event;
      const handling = seen === "refused" && mayHaveOtherReason?.(detail, relay) ? "unclear" : seen;
      if (relay.owns(detail.event))
        yield { at, caller: callerOf(detail.event, relay), kind, handling, detail };
    }
  }
  return inputRule(eachRelay, submissions, ({ detail }, relay) => inspect(detail, relay));
}

export function sends({ events }: Relay): readonly Send[] {
  return events.sends;
}

export function deliveries({ events }: Relay): readonly Delivery[] {
  return events.deliveries;
}

/** Those whose send the capture does not show taken, which the rules on sends therefore miss. */
export function unsentDeliveries({ events }: Relay): Delivery[] {
  return events.deliveries.filter(({ message }) => !message.sends.some(({ event }) => isDone(event)));
}
