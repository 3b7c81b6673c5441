// The artifacts of a capture with their contexts, for learning layouts.
import { getOrCreate } from "../../../base/collections.js";
import type { Exchange, Place } from "../../../contract.js";
import { isBrowsers, type Input } from "../../../formats/exchange.js";
import type { Context, DigestKind, SignedKind } from "../constructions/artifacts.js";
import { Directory } from "../signatures/directory.js";
import { SignedFinder, type Signed } from "../signatures/signed.js";
import { callOf } from "../wire/call.js";
import { recognise } from "../wire/operations.js";
import type { ReportedDigest } from "../wire/reports.js";

export interface SignedSample {
  readonly kind: SignedKind;
  readonly at: Place;
  readonly signature: string;
  /** The relay took it, or served it. */
  readonly accepted: boolean;
  /** One, unless an id named several things. None when the signer's bundle was never seen. */
  readonly contexts: Context[];
}

export interface DigestSample {
  readonly kind: DigestKind;
  /** The name of the reply's member. */
  readonly member: string;
  readonly hex: string;
  readonly contexts: Context[];
}

export interface Samples {
  readonly signed: SignedSample[];
  readonly reported: DigestSample[];
}

export class Gatherer {
  private readonly directory = new Directory();
  private readonly finder = new SignedFinder(this.directory, (envelope) => ({ envelope }));
  private readonly signed = new Map<string, { first: Signed; accepted: boolean }>();
  private readonly reported = new Map<string, Omit<ReportedDigest, "member"> & { member: string }>();

  add(exchange: Exchange): void {
    if (!recognise(exchange, false)) return;
    const call = callOf(exchange);
    for (const first of this.finder.find(call)) {
      const known = getOrCreate(this.signed, first.content, () => ({ first, accepted: false }));
      known.accepted ||= first.handling === "accepted";
    }
    for (const { content = "" } of [...call.servedBundles, ...(call.page?.deliveries ?? [])]) {
      const known = this.signed.get(content);
      if (known) known.accepted = true;
    }
    for (const { kind, id, hex, member } of call.digests)
      this.reported.set([kind, id, hex, member.name].join(" "), { kind, id, hex, member: member.name });
  }

  samples(): Samples {
    const { directory } = this;
    return {
      signed: [...this.signed.values()].map(({ first: { kind, at, signature, own }, accepted }) => {
        const contexts = directory.readingsOf(kind, own).map(({ context }) => context);
        return { kind, at, signature, accepted, contexts };
      }),
      reported: [...this.reported.values()].flatMap(({ kind, id, hex, member }) =>
        hex === undefined ? [] : [{ kind, member, hex, contexts: directory.contextsOfDigest(kind, id) }],
      ),
    };
  }
}

/** Learning accuses nobody, so it takes Plaza's traffic at any origin. */
export async function gatherSamples(inputs: readonly Input[]): Promise<Samples> {
  const gatherer = new Gatherer();
  for (const input of inputs) {
    for await (const items of input.read()) {
      for (const item of items) if (item.type === "exchange" && !isBrowsers(item)) gatherer.add(item);
    }
  }
  return gatherer.samples();
}
