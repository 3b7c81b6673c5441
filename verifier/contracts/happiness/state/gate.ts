// Intake is state that a release may change, so each request is judged by the discovery seen around it.
import { groupBy, oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { MINUTE_MS } from "../../../base/time.js";
import {
  byStart,
  derived,
  EXACT_BYTES,
  ourReading,
  recordingOf,
  type Claim,
  type History,
  type Occasion,
} from "../../../contract.js";
import { isConsent, isCreate, isDelete, isPage, type HappinessEvent } from "../events.js";
import { CODES, GATE_CODES } from "../wire/routes.js";
import type { Service } from "./service.js";

/** A gate may shut and open again, as around a preview, so readings far apart do not vouch for the time between. */
const SHORTEST_RELEASE_MS = 10 * MINUTE_MS;
const RELEASE_MAY_DIFFER = ourReading(
  "Discovery was not read both before and after this within ten minutes, so a release may have changed the gate.",
);

/** Readings that agree, before and after a request or on one side of it only. */
export interface Around<Reading> {
  readonly reading: Reading;
  readonly readings: readonly [first: Reading, last: Reading];
  /** That the request lay between the two. Without it, a release may have come in between. */
  readonly bracket: Claim | undefined;
}

const byRecording = oncePer((readings: readonly HappinessEvent[]) =>
  groupBy(readings, ({ at }) => recordingOf(at)),
);

/** `all` are in order of start. Only those of the event's own recording count. */
export function around<Reading extends HappinessEvent>(
  history: History<HappinessEvent>,
  all: readonly Reading[],
  event: HappinessEvent,
  stateOf: (reading: Reading) => unknown,
): Around<Reading> | undefined {
  const readings = (byRecording(all).get(recordingOf(event.at)) ?? []) as Reading[];
  const next = countLeading(readings, (reading) => history.mayPrecede(reading, event));
  let previous = countLeading(readings, (reading) => reading.start < event.start) - 1;
  while (previous >= 0 && history.mayPrecede(event, readings[previous] as Reading)) previous--;
  const near = readings.slice(Math.max(previous, 0), next + 1);
  const [reading, last] = [near[0], near.at(-1)];
  if (!reading || !last || near.some((other) => stateOf(other) !== stateOf(reading))) return undefined;
  const [before, after] = [history.before(reading, event), history.before(event, last)];
  return { reading, readings: [reading, last], bracket: before && after && derived(true, before, after) };
}

function isOneRelease({ bracket, readings: [first, last] }: Around<HappinessEvent>): boolean {
  return !!bracket && last.end - first.start <= SHORTEST_RELEASE_MS;
}

export interface GatedCall extends Occasion {
  readonly call: HappinessEvent;
  readonly mode: "open" | "closed" | "preview";
  readonly isIntake: boolean;
  readonly isListed: boolean;
  /** That the gate was in this mode when the request came. */
  readonly inMode: Claim<boolean>;
  readonly readings: readonly HappinessEvent[];
}

export function isGateRefusal(call: HappinessEvent): boolean {
  return call.status === 403 && GATE_CODES.has(call.code);
}

/** The code that the gate owes this request unless it is the owner's. */
export function owedRefusal({ mode, isIntake, isListed }: GatedCall): string | undefined {
  if (mode === "preview") return isListed ? undefined : CODES.previewDenied;
  return mode === "closed" && isIntake ? CODES.intakeDisabled : undefined;
}

/** The handler went past the gate: it served the request, or read it and found fault with it. */
export function gotThrough(call: HappinessEvent): boolean {
  const wasRead = call.fromHandler && call.bodyParses && [400, 404, 409, 422].includes(call.status);
  return call.effect === "done" || (wasRead && !GATE_CODES.has(call.code));
}

function gated(call: HappinessEvent, { history, intake, discoveries }: Service): GatedCall | undefined {
  const { at, kind, caller } = call;
  const isIntake = isCreate(call) || isConsent(call);
  if (caller === undefined || !(isIntake || isPage(call) || isDelete(call))) return undefined;
  const flag = around(history, intake, call, ({ isOpen }) => isOpen);
  const list =
    flag?.reading.isOpen === false
      ? around(history, discoveries, call, ({ discovery }) => discovery.previewAddresses.toSorted().join())
      : undefined;
  if (!flag || (!flag.reading.isOpen && !list)) return undefined;
  const listed = list?.reading.discovery.previewAddresses ?? [];
  const isSure = isOneRelease(flag) && (!list || isOneRelease(list));
  // The refusal speaks of a list that discovery lacks, as it would if a recorder had dropped that member.
  const mayBeDropped = call.code === CODES.previewDenied && list?.reading.discovery.hasPreviewList === false;
  return {
    at,
    kind,
    caller,
    call,
    mode: flag.reading.isOpen ? "open" : listed.length > 0 ? "preview" : "closed",
    isIntake,
    isListed: listed.includes(caller),
    inMode: derived(
      isSure,
      isSure ? (list ?? flag).bracket : RELEASE_MAY_DIFFER,
      mayBeDropped && EXACT_BYTES,
    ),
    readings: (list ?? flag).readings,
  };
}

export function gatedCalls(calls: readonly HappinessEvent[], service: Service): GatedCall[] {
  return service.intake.length > 0 ? calls.flatMap((call) => gated(call, service) ?? []) : [];
}

export class Gate {
  /** One request for each caller that a shut gate let through. At most one of them is the owner's. */
  readonly admitted = new Map<string | undefined, GatedCall>();
  /** From the profile, or the caller let through whom the platform also names. */
  readonly owner: string | undefined;

  constructor(service: Service) {
    const { history, intake, statedOwners, profile } = service;
    const admissions: GatedCall[] = [];
    for (const part of intake.some(({ isOpen }) => !isOpen) ? history.parts() : []) {
      const all = gatedCalls(part, service).filter(
        (each) => each.inMode.value && owedRefusal(each) && gotThrough(each.call),
      );
      for (const [first] of groupBy(all, ({ caller }) => caller).values()) admissions.push(first!);
    }
    for (const each of admissions.sort((a, b) => byStart(a.call, b.call)))
      this.admitted.set(each.caller, each);
    this.owner = profile.owner ?? [...statedOwners].find((owner) => this.admitted.has(owner));
  }
}
