// Intake is state that a release may change, so each request is judged by the discovery seen around it.
import { groupBy } from "../../../core/collections.js";
import type { Occasion } from "../../../core/rule.js";
import { countLeading } from "../../../core/sorted.js";
import { MINUTE_MS } from "../../../base/time.js";
import type { Route } from "../wire/routes.js";
import type { Fact } from "./facts.js";
import type { ServiceHistory } from "./service-history.js";

const INTAKE_DISABLED = "third_party_intake_disabled";
export const PREVIEW_DENIED = "preview_not_authorized";

const SHORTEST_RELEASE_MS = 10 * MINUTE_MS;
const INTAKE_ROUTES: ReadonlySet<Route> = new Set(["create", "consent"]);
const OWN_DATA_ROUTES: ReadonlySet<Route> = new Set(["list", "export", "delete", "delete-all"]);

/** Readings that agree, before and after a request or on one side of it only. */
export interface Around<Reading> {
  readonly reading: Reading;
  readonly readings: readonly Reading[];
  /** Without a reading on each side, a release may have come in between. */
  readonly isBracketed: boolean;
}

/** `readings` are those of the event's own input, in order of start. */
export function around<Reading extends Fact>(
  readings: readonly Reading[],
  event: Fact,
  stateOf: (reading: Reading) => unknown,
): Around<Reading> | undefined {
  const next = countLeading(readings, (reading) => reading.start <= event.end);
  let previous = countLeading(readings, (reading) => reading.start < event.start) - 1;
  while (previous >= 0 && (readings[previous] as Reading).end >= event.start) previous--;
  const near = readings.slice(Math.max(previous, 0), next + 1);
  const [reading] = near;
  if (!reading || near.some((other) => stateOf(other) !== stateOf(reading))) return undefined;
  return {
    reading,
    readings: [reading, near.at(-1) as Reading],
    isBracketed: previous >= 0 && next < readings.length,
  };
}

/** A gate may shut and open again, as around a preview, so readings far apart do not vouch for the time between. */
function isOneRelease({ isBracketed, readings: [before, after] }: Around<Fact>): boolean {
  return isBracketed && (after as Fact).end - (before as Fact).start <= SHORTEST_RELEASE_MS;
}

export interface GatedCall extends Occasion {
  readonly call: Fact;
  readonly mode: "open" | "closed" | "preview";
  readonly isIntake: boolean;
  readonly isListed: boolean;
  readonly isBracketed: boolean;
  readonly readings: readonly Fact[];
}

export function isGateRefusal({ status, code }: Fact): boolean {
  return status === 403 && (code === INTAKE_DISABLED || code === PREVIEW_DENIED);
}

/** The code that the gate owes this request unless it is the owner's. */
export function owedRefusal({ mode, isIntake, isListed }: GatedCall): string | undefined {
  if (mode === "preview") return isListed ? undefined : PREVIEW_DENIED;
  return mode === "closed" && isIntake ? INTAKE_DISABLED : undefined;
}

/** The handler went past the gate: it served the request, or read it and found fault with it. */
export function gotThrough(call: Fact): boolean {
  const wasRead = call.fromHandler && call.bodyParses && [400, 404, 409, 422].includes(call.status);
  return call.effect === "done" || wasRead;
}

export class Gate {
  readonly calls: GatedCall[] = [];
  /** One request for each caller that a shut gate let through. At most one of them is the owner's. */
  readonly admitted = new Map<string | undefined, GatedCall>();
  /** From the profile, or the caller let through whom the platform also names. */
  readonly owner: string | undefined;

  constructor(service: ServiceHistory) {
    const { intake, discoveries, statedOwners } = service.facts;
    const intakeByInput = groupBy(intake, ({ at }) => at.input);
    const discoveriesByInput = groupBy(discoveries, ({ at }) => at.input);
    for (const call of intake.length > 0 ? service.calls() : []) {
      const isIntake = INTAKE_ROUTES.has(call.route);
      if (!isIntake && !OWN_DATA_ROUTES.has(call.route)) continue;
      const flag = around(intakeByInput.get(call.at.input) ?? [], call, ({ isOpen }) => isOpen);
      const list = flag?.reading.isOpen
        ? undefined
        : around(discoveriesByInput.get(call.at.input) ?? [], call, (each) =>
            each.previewAddresses.toSorted().join(),
          );
      if (!flag || (!flag.reading.isOpen && !list)) continue;
      const listed = list?.reading.previewAddresses ?? [];
      this.add({
        at: call.at,
        caller: call.caller,
        call,
        mode: flag.reading.isOpen ? "open" : listed.length > 0 ? "preview" : "closed",
        isIntake,
        isListed: listed.includes(call.caller ?? ""),
        isBracketed: isOneRelease(flag) && (!list || isOneRelease(list)),
        readings: (list ?? flag).readings,
      });
    }
    this.owner = service.profile.owner ?? [...statedOwners].find((owner) => this.admitted.has(owner));
  }

  private add(gated: GatedCall): void {
    this.calls.push(gated);
    const isAdmission = gated.isBracketed && owedRefusal(gated) !== undefined && gotThrough(gated.call);
    if (isAdmission && !this.admitted.has(gated.caller)) this.admitted.set(gated.caller, gated);
  }
}
