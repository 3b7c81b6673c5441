import { append } from "../../../base/collections.js";
import { recordingOf, type Audit, type Place } from "../../../contract.js";

const FEWEST_FOR_A_HABIT = 3;

interface BareRequest {
  readonly at: Place;
  readonly kind: string;
}

/**
 * Requests that were served although they show no credential. One of two gateways may remove credentials while the other
 * keeps them. That explains several on different routes better than a client and a server that slip together each time.
 */
export class BareRequests {
  private readonly byRecording = new Map<number, BareRequest[]>();

  constructor(private readonly audit: Pick<Audit, "isVouchedFor" | "noteHabit">) {}

  add({ at, kind }: BareRequest): void {
    if (!this.audit.isVouchedFor(at)) append(this.byRecording, recordingOf(at), { at, kind });
  }

  finish(): void {
    for (const all of this.byRecording.values()) {
      if (all.length < FEWEST_FOR_A_HABIT || all.every(({ kind }) => kind === all[0]?.kind)) continue;
      for (const { at } of all) this.audit.noteHabit("stripped-headers", at);
    }
  }
}
