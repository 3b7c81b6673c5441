import { getOrCreate, groupBy } from "../../../core/collections.js";
import { isDone, type Fact } from "./facts.js";
import type { RelayFacts } from "./relay-facts.js";

interface Presence {
  readonly first: Fact;
  last: Fact;
}

/** Who made each request. One token is one agent, though one agent may have many tokens. */
export class Callers {
  /** The exchange that best shows whose each bearer is. */
  private readonly proofs = new Map<string, { readonly visitor: string; readonly fact: Fact }>();
  private readonly presences = new Map<string, Presence>();
  /** By input. */
  private readonly recordings = new Map<number, { readonly last: Fact; readonly hasOverlap: boolean }>();

  /** Sets each fact's caller. The facts are in order of their start. */
  constructor(
    { all: facts, shortTokens }: RelayFacts,
    ownerOf: (key: string | undefined) => string | undefined,
  ) {
    const namedIn = (fact: Fact): string | undefined => fact.claimed ?? ownerOf(fact.key);
    const actsAs = (fact: Fact): string | undefined =>
      // Whose key an acceptance names first is our inference, and a revocation may succeed by doing nothing.
      /accept|revoke/.test(fact.operation ?? "") ? undefined : namedIn(fact);

    const inCompany = new Set<string>();
    for (const [input, own] of groupBy(facts, ({ at }) => at.input)) {
      const answered = own.filter(({ effect }) => effect !== "maybe");
      const hasOverlap = answered.slice(1).some(({ start }, index) => start < answered[index]!.end);
      this.recordings.set(input, { last: own.at(-1)!, hasOverlap });
      const bearers = groupBy(own, ({ bearer }) => bearer);
      if (bearers.size > 1) for (const bearer of bearers.keys()) inCompany.add(bearer);
    }
    for (const [bearer, own] of groupBy(facts, (fact) => fact.bearer)) {
      const successes = own.filter(isDone);
      // The only token of a capture, acting for several visitors, is a mask. One that looks real has to succeed at it.
      const deeds = shortTokens.has(bearer)
        ? own
        : successes.filter(({ operation }) => operation !== "private_key_revoke");
      if (!inCompany.has(bearer) && groupBy(deeds, namedIn).size > 1) {
        for (const fact of own) fact.bearer = undefined;
        continue;
      }
      const byVisitor = [...groupBy(successes, actsAs)].sort(([, a], [, b]) => b.length - a.length);
      const [visitor, [fact] = []] = byVisitor[0] ?? [];
      if (visitor && fact) this.proofs.set(bearer, { visitor, fact });
    }
    for (const fact of facts) {
      fact.caller = this.visitorOf(fact) ?? fact.claimed ?? fact.bearer;
      if (!this.visitorOf(fact) && !(fact.claimed && isDone(fact))) continue;
      const place = `${fact.caller} ${fact.at.input}`;
      getOrCreate(this.presences, place, () => ({ first: fact, last: fact })).last = fact;
    }
  }

  /** Undefined unless the request's token is known to be that visitor's. */
  visitorOf({ bearer }: Fact): string | undefined {
    return this.proofs.get(bearer ?? "")?.visitor;
  }

  proofOf({ bearer }: Fact): Fact | undefined {
    return this.proofs.get(bearer ?? "")?.fact;
  }

  firstExchange(visitor: string | undefined, input: number): Fact | undefined {
    return this.presences.get(`${visitor} ${input}`)?.first;
  }

  /** One input shows this visitor from the start of `from` to the end of `to`, and so all that it did between. */
  isPresent(visitor: string | undefined, from: Fact, to: Fact): boolean {
    const presence = this.presences.get(`${visitor} ${to.at.input}`);
    if (!presence || from.at.input !== to.at.input || presence.first.start > from.start) return false;
    if (presence.last !== to) return presence.last.start >= to.end;
    // Where requests overlap, a reply may reflect one that began later, after the recording stopped.
    const { last, hasOverlap } = this.recordings.get(to.at.input)!;
    return !hasOverlap || last.start >= to.end;
  }
}
