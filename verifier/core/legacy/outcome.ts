// The constructors of rules that do not yet state their claims.
import { ourReading, type Claim } from "../claim.js";
import { breach as newBreach, type Breach, type BreachDetails as Details } from "../outcome.js";

export type BreachDetails = Details & { readonly assumes?: boolean };

const ASSUMED: Claim = { value: true, evidence: [], premises: [{ name: "no-gaps" }] };
const UNEXPLAINED = ourReading("The evidence suggests a breach and does not prove one.");

export function breach(proven: boolean, { assumes, given = [], ...details }: BreachDetails): Breach {
  return newBreach({ ...details, given: [...given, assumes && ASSUMED, !proven && UNEXPLAINED] });
}

export function violation(details: BreachDetails): Breach {
  return breach(true, details);
}

export function warning(details: BreachDetails): Breach {
  return breach(false, details);
}
