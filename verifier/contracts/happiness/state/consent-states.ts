import { Register, type Change, type Ordering, type Possibility } from "../../../core/legacy/register.js";
import type { CallerFacts, Consent, Fact } from "./facts.js";
import { NO_CONSENT } from "./note-records.js";

export type ConsentState = "unknown" | Consent;
export type ConsentPossibility = Possibility<ConsentState, Fact>;

/** What an opt-in with no reply may have left. Sharing one state keeps any number of lost writes as cheap as one. */
const SOME_CONSENT: Consent = { enabled: true, revision: undefined };

export function allKnown(possible: readonly ConsentPossibility[]): possible is Possibility<Consent, Fact>[] {
  return possible.every(({ state }) => state !== "unknown");
}

export function surely(enabled: boolean, possible: readonly ConsentPossibility[]): boolean {
  return possible.every(({ state }) => state !== "unknown" && state.enabled === enabled);
}

export function isWipe({ event }: ConsentPossibility): boolean {
  return event?.route === "delete-all";
}

/** Every revision that may be in force, when all are known. */
export function revisionsOf(possible: readonly ConsentPossibility[]): number[] | undefined {
  const revisions = possible.map(({ state }) => (state === "unknown" ? undefined : state.revision));
  return revisions.every((revision) => revision !== undefined)
    ? [...new Set(revisions)].sort((a, b) => a - b)
    : undefined;
}

export function consentRegister(
  facts: CallerFacts,
  ordering: Ordering,
  strayWrite: Fact | undefined,
): Register<ConsentState, Fact> {
  const changes: Change<ConsentState, Fact>[] = strayWrite
    ? [{ event: strayWrite, state: "unknown", certain: false }]
    : [];
  const note = (event: Fact, state: ConsentState): void => {
    if (event.effect !== "none") changes.push({ event, state, certain: event.effect === "done" });
  };
  for (const write of facts.consents) {
    const { result, effect } = write;
    note(
      write,
      !result ? "unknown" : effect === "done" ? result : result.enabled ? SOME_CONSENT : NO_CONSENT,
    );
  }
  // A delete-all revokes before it deletes, and both steps leave consent off at no known revision.
  for (const deletion of facts.deletes) if (deletion.id === undefined) note(deletion, NO_CONSENT);
  for (const page of facts.pages) if (page.consent) note(page, page.consent);
  return new Register(ordering, ordering.complete ? NO_CONSENT : "unknown", changes);
}
