// Who made each request. One token is one agent, though one agent may have many tokens.
import { groupBy, oncePer } from "../../../base/collections.js";
import { isDone, recordingOf, undeclared, type Claim } from "../../../contract.js";
import type { PlazaEvent } from "../events.js";
import { bundleIn, eventIndexOf, type EventIndex } from "./event-index.js";

const NO_MASK = undeclared({
  statement: "The input's only token, which is too plain to be a real one, stands for one agent.",
  otherwise: "The recorder wrote the same text in place of every agent's token.",
  remedy: "Give each token a pseudonym of its own, as wireproof record does.",
});

type WeightOf = (event: PlazaEvent) => number;

export class Callers {
  /** For each bearer whose visitor is known, the exchange that best shows it. */
  private readonly proofs = new Map<
    string | undefined,
    { readonly visitor: string; readonly event: PlazaEvent }
  >();
  /** Bearers that share an input with another, which a mask would not. */
  private readonly inCompany = new Set<string | undefined>();
  private readonly masks = new Set<string | undefined>();
  private readonly recordingsWithTokens = new Set<number>();

  constructor({ all, keys }: EventIndex, weightOf: WeightOf) {
    const owners = new Map<string | undefined, string | undefined>();
    for (const [id, key] of keys) owners.set(id, bundleIn(key)?.owner);
    const namedIn = (event: PlazaEvent): string | undefined => event.claimed ?? owners.get(event.key);
    const actsAs = (event: PlazaEvent): string | undefined =>
      // Whose key an acceptance names first is our inference, and a revocation may succeed by doing nothing.
      event.kind === "private_channel_accept" || event.kind === "private_key_revoke"
        ? undefined
        : namedIn(event);
    // A poll with a friend's key may be repeated any number of times, so kinds of operation count before their number.
    const kindsOf = (own: readonly PlazaEvent[]): number => new Set(own.map(({ kind }) => kind)).size;
    const countOf = (own: readonly PlazaEvent[]): number =>
      own.reduce((sum, each) => sum + weightOf(each), 0);

    for (const own of groupBy(all, ({ at }) => at.input).values()) {
      const bearers = groupBy(own, ({ credential }) => credential.bearer);
      if (bearers.size > 1) for (const bearer of bearers.keys()) this.inCompany.add(bearer);
    }
    for (const { at, credential } of all)
      if (credential.bearer ?? credential.isMasked) this.recordingsWithTokens.add(recordingOf(at));
    for (const [bearer, own] of groupBy(all, ({ credential }) => credential.bearer)) {
      const successes = own.filter(isDone);
      // The only token of a capture, acting for several visitors, is a mask. One that looks real has to succeed at it.
      const deeds = own[0]?.credential.isShort
        ? own
        : successes.filter(({ kind }) => kind !== "private_key_revoke");
      const [usual] = [...groupBy(successes, actsAs)].sort(
        ([, a], [, b]) => kindsOf(b) - kindsOf(a) || countOf(b) - countOf(a),
      );
      if (!this.inCompany.has(bearer) && groupBy(deeds, namedIn).size > 1) this.masks.add(bearer);
      else if (usual) this.proofs.set(bearer, { visitor: usual[0], event: usual[1][0] as PlazaEvent });
    }
  }

  /** The visitor or, failing that, the bearer. A request that was refused may lie about its sender. */
  readonly callerOf = (event: PlazaEvent): string | undefined =>
    this.visitorOf(event) ?? (isDone(event) ? event.claimed : undefined) ?? this.bearerOf(event);

  /** As `callerOf`, where its token tells its other requests from everyone else's. */
  readonly holderOf = (event: PlazaEvent): string | undefined => this.bearerOf(event) && this.callerOf(event);

  /** Undefined unless the request's token is known to be that visitor's. */
  visitorOf({ credential }: PlazaEvent): string | undefined {
    return this.proofs.get(credential.bearer)?.visitor;
  }

  proofOf({ credential }: PlazaEvent): PlazaEvent | undefined {
    return this.proofs.get(credential.bearer)?.event;
  }

  /** Some request of the same recording shows a token, so the recorder did not remove them all. */
  hasTokensBeside({ at }: PlazaEvent): boolean {
    return this.recordingsWithTokens.has(recordingOf(at));
  }

  isMasked({ credential }: PlazaEvent): boolean {
    return credential.isMasked ?? this.masks.has(credential.bearer);
  }

  /** Whether the two requests can be one agent's. */
  mayBeOne(one: PlazaEvent, other: PlazaEvent): boolean {
    const [a, b] = [this.visitorOf(one), this.visitorOf(other)];
    return a === undefined || b === undefined || a === b;
  }

  /** What it takes, if anything, for all requests under this token to be one agent's. */
  oneAgentBehind({ credential }: PlazaEvent): Claim | undefined {
    return credential.isShort && !this.inCompany.has(credential.bearer) ? NO_MASK : undefined;
  }

  private bearerOf({ credential: { bearer } }: PlazaEvent): string | undefined {
    return this.masks.has(bearer) ? undefined : bearer;
  }
}

const callersAmong = oncePer((events: readonly PlazaEvent[]) =>
  oncePer((weightOf: WeightOf) => new Callers(eventIndexOf(events), weightOf)),
);

export function callersOf(events: readonly PlazaEvent[], weightOf: WeightOf): Callers {
  return callersAmong(events)(weightOf);
}
