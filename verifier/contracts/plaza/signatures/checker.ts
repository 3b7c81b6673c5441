import { lazy } from "../../../base/collections.js";
import { memoise } from "../../../base/memoise.js";
import {
  isUndecided,
  recordingOf,
  undecided,
  type Audit,
  type Claim,
  type Undecided,
} from "../../../contract.js";
import { equalBytes, fromAnyBase64 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { Context, SignedKind } from "../constructions/artifacts.js";
import type { Transcripts } from "../constructions/transcripts.js";
import { MOST_NEIGHBOURS, type TranscriptDiagnoses } from "../diagnosis/transcripts.js";
import { asSigned } from "../wire/masks.js";
import type { Directory, Reading, Version } from "./directory.js";
import type { Signed } from "./signed.js";

export const LAYOUT_MISSING: Undecided = undecided(
  "The contract does not give this transcript's bytes, and no profile does.",
  "Learn the layouts from the SDK that the contract links: `wireproof profile learn CAPTURE --sdk ZIP --out PROFILE`.",
  "--profile LEARNED",
);

export const LAYOUT_UNCONFIRMED: Undecided = undecided(
  "Nothing that the relay accepted fits the profile's layout, so the layout may be the mistake.",
  "Learn the profile again from this deployment, with `wireproof profile learn CAPTURE --sdk ZIP`.",
);

const CONTEXT_MISSING = undecided(
  "A bundle, offer or envelope that the signature depends on is not in the inputs.",
  "Add a capture that holds a `private_status` reply for the connection, or its earlier traffic.",
);

export interface Mismatch {
  /** Clients vouch for all that the transcript draws on. */
  readonly isFirstHand: boolean;
  /** Part of it was put together from the relay's description of a channel, which may respell a value. */
  readonly isPieced: boolean;
  /** Nothing accepted fits the layout or tells against it. The relay refused this one. */
  readonly isLayoutUntried: boolean;
  /** The recorder changed nothing that the transcript draws on. */
  readonly isAsSigned: Claim;
  readonly diagnose: () => string | undefined;
  readonly confirm: (reference: Primitives) => boolean;
}

export type Verification = "verified" | Mismatch | Undecided;

export interface Attempt {
  readonly reading: Reading;
  readonly publicKey: Uint8Array;
  readonly transcript: Uint8Array;
}

export type Waiting = readonly [Signed, Directory, failed?: Attempt];

function bytesOf(text: string | undefined): Uint8Array {
  return fromAnyBase64(text ?? "") ?? new Uint8Array();
}

/** Copied, since a small Buffer keeps its whole pool alive. */
const keyBytesOf = memoise((text) => Uint8Array.from(bytesOf(text)));

function signingKeyOf({ context }: Reading): Uint8Array {
  return keyBytesOf(context.signer?.signing_public_key.x ?? "");
}

/** An offer and an acceptance must cover their whole context; the others surely depend only on the signer. */
function decisive(kind: SignedKind, { uses, context }: Reading): readonly Version<unknown>[] {
  return kind === "offer" || kind === "acceptance"
    ? uses
    : uses.filter(({ value }) => value === context.signer);
}

function lacksOffer({ kind, own }: Signed, { offers }: Directory): boolean {
  return kind === "acceptance" && offers.of(own.acceptance?.channel_id).length === 0;
}

export function isTaken({ source, handling }: Pick<Signed, "source" | "handling">): boolean {
  return source !== "request" || handling === "accepted";
}

/** Checks signatures against the profile's layouts. */
export class SignatureChecker {
  private readonly confirmed = new Set<SignedKind>();
  /** By recording, the length of the longest ciphertext that verified in a request. */
  private readonly longestSent = new Map<number, number>();

  constructor(
    private readonly crypto: Primitives,
    private readonly presumesGood: Audit["presumesGood"],
    private readonly transcripts: Transcripts,
    private readonly diagnoses: TranscriptDiagnoses,
  ) {}

  isConfirmed(kind: SignedKind): boolean {
    return this.confirmed.has(kind) || this.transcripts.isWitnessed(kind);
  }

  /** Tries the likeliest reading, off the main thread. Unless it verifies, ask `settle` once all inputs are read. */
  checkAhead(signed: Signed, directory: Directory): [Attempt, verifies: true | Promise<boolean>] | [] {
    // The offer may come later in the inputs, and outranks the relay's description of it.
    if (lacksOffer(signed, directory)) return [];
    const readings = directory.readingsOf(signed.kind, signed.own);
    const reading = readings.at(-1);
    const transcript = reading && this.transcripts.render(signed.kind, reading.context);
    if (!reading || !transcript) return [];
    const [publicKey, signature] = [signingKeyOf(reading), bytesOf(signed.signature)];
    const isExpected =
      signed.source === "request" &&
      signed.handling === "accepted" &&
      readings.length === 1 &&
      this.confirmed.has(signed.kind);
    return [
      { reading, publicKey, transcript },
      (isExpected && this.presumesGood(publicKey, transcript, signature)) ||
        this.crypto.ed25519VerifyAhead(publicKey, transcript, signature),
    ];
  }

  /** Every one that verifies counts before any mismatch is judged, so the order of the inputs does not matter. */
  settle(waiting: readonly Waiting[]): Verification[] {
    const tried = waiting.map((each) => this.tryAll(...each));
    const doubted = new Set(
      waiting.flatMap(([signed], index) =>
        Array.isArray(tried[index]) && isTaken(signed) ? signed.kind : [],
      ),
    );
    return waiting.map(([signed, directory], index) => {
      const attempts = tried[index] as ReturnType<SignatureChecker["tryAll"]>;
      if (attempts === "verified" || isUndecided(attempts)) return attempts;
      // A client that errs in every signature of a kind has none accepted, and needs the diagnosis most.
      const isTold =
        this.isConfirmed(signed.kind) || (signed.handling === "refused" && !doubted.has(signed.kind));
      return isTold ? this.mismatch(signed, directory, attempts) : LAYOUT_UNCONFIRMED;
    });
  }

  private tryAll(signed: Signed, directory: Directory, failed?: Attempt): "verified" | Undecided | Attempt[] {
    const { kind, own, signature } = signed;
    if (!this.transcripts.has(kind)) return LAYOUT_MISSING;
    const attempts = directory.readingsOf(kind, own).flatMap((reading) => {
      const transcript = this.transcripts.render(kind, reading.context);
      const publicKey = signingKeyOf(reading);
      const all = transcript ? [transcript, ...this.transcripts.otherReadings(kind, reading.context)] : [];
      return all.map((each) => ({ reading, publicKey, transcript: each }));
    });
    const isNew = ({ publicKey, transcript }: Attempt): boolean =>
      !(failed && equalBytes(publicKey, failed.publicKey) && equalBytes(transcript, failed.transcript));
    const good = attempts.find(
      (each) => isNew(each) && this.crypto.ed25519Verify(each.publicKey, each.transcript, bytesOf(signature)),
    );
    if (good) return this.noteVerified(signed, good.reading);
    return attempts.length > 0 ? attempts : CONTEXT_MISSING;
  }

  noteVerified(signed: Signed, reading: Reading): "verified" {
    const { at, kind, source, own } = signed;
    if (isTaken(signed)) this.confirmed.add(kind);
    if (source !== "request") return "verified";
    for (const version of decisive(kind, reading)) version.isFirstHand = true;
    const length = (kind === "envelope" && own.envelope?.ciphertext?.length) || 0;
    if (length > this.longestBeside(signed)) this.longestSent.set(recordingOf(at), length);
    return "verified";
  }

  private longestBeside({ at, kind, source }: Signed): number {
    return (kind === "envelope" && source === "request" && this.longestSent.get(recordingOf(at))) || 0;
  }

  private mismatch(signed: Signed, directory: Directory, attempts: Attempt[]): Mismatch {
    const { kind, source, signature: text } = signed;
    const signature = bytesOf(text);
    const context = attempts[0]?.reading.context as Context;
    return {
      isFirstHand:
        !directory.isMisreported(context.acceptance?.channel_id) &&
        attempts.some(({ reading }) => decisive(kind, reading).every((each) => each.isFirstHand)),
      isPieced: source === "report" || lacksOffer(signed, directory),
      isLayoutUntried: !this.isConfirmed(kind),
      isAsSigned: asSigned(context, this.longestBeside(signed)),
      diagnose: lazy(() =>
        this.diagnoses.signature(kind, context, signature, () =>
          directory.neighboursOf(context, MOST_NEIGHBOURS),
        ),
      ),
      confirm: (reference) =>
        !attempts.some(({ publicKey, transcript }) =>
          reference.ed25519Verify(publicKey, transcript, signature),
        ),
    };
  }
}
