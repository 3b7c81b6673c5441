// Compares the digests that replies give with those that the profile's layouts yield.
import { getOrCreate } from "../../../base/collections.js";
import { pointerTo } from "../../../base/members.js";
import { isUndecided, undecided, type Claim, type Occasion, type Undecided } from "../../../contract.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import type { Transcripts } from "../constructions/transcripts.js";
import type { TranscriptDiagnoses } from "../diagnosis/transcripts.js";
import type { Call } from "../wire/call.js";
import { asSigned } from "../wire/masks.js";
import type { ReportedDigest } from "../wire/reports.js";
import { LAYOUT_MISSING, LAYOUT_UNCONFIRMED } from "./checker.js";
import type { Directory } from "./directory.js";

type Kind = ReportedDigest["kind"];

const SUBJECT_MISSING = undecided(
  "The bundle, offer or envelope that a digest stands for is not in the inputs.",
  "Add a capture that holds it.",
);

export interface DigestCheck extends Occasion {
  readonly kind: Kind;
  readonly pointer: string;
  readonly result:
    | "matches"
    | {
        readonly expected: string;
        readonly observed: string;
        readonly isAsSigned: Claim;
        readonly diagnose: () => string | undefined;
      }
    | Undecided;
}

interface Doubt extends Omit<Occasion, "kind">, Omit<ReportedDigest, "member"> {
  readonly name: string;
  readonly pointer: string;
  readonly directory: Directory;
  sightings: number;
}

export class DigestChecker {
  /** The members known to carry each kind of digest: one of their values matched, here or for the profile. */
  private readonly carriers: Set<string>;
  private readonly doubts = new Map<string, Doubt>();

  constructor(
    private readonly crypto: Primitives,
    private readonly transcripts: Transcripts,
    private readonly diagnoses: TranscriptDiagnoses,
    { members = {} }: PlazaProfile,
  ) {
    const lists = Object.entries(members as Record<string, string[]>);
    this.carriers = new Set(lists.flatMap(([kind, names]) => names.map((name) => `${kind} ${name}`)));
  }

  /** What can be said at once. The rest waits for `settle`. */
  check({ at, caller, digests }: Call, directory: Directory): DigestCheck[] {
    const checks: DigestCheck[] = [];
    for (const { kind, id, hex, member } of digests) {
      const { name } = member;
      if (hex === undefined) continue;
      if (!this.transcripts.has(kind)) {
        checks.push({ at, caller, kind, pointer: "", result: LAYOUT_MISSING });
      } else if (this.expected(kind, id, directory, false).includes(hex)) {
        this.carriers.add(`${kind} ${name}`);
        checks.push({ at, caller, kind, pointer: "", result: "matches" });
      } else {
        const doubt = {
          at,
          caller,
          kind,
          id,
          hex,
          name,
          pointer: pointerTo(member),
          directory,
          sightings: 0,
        };
        getOrCreate(this.doubts, `${kind} ${name} ${id} ${hex}`, () => doubt).sightings++;
      }
    }
    return checks;
  }

  settle(): DigestCheck[] {
    const checks = [...this.doubts.values()].map((doubt) => {
      const expected = this.expected(doubt.kind, doubt.id, doubt.directory, true);
      const matches = expected.includes(doubt.hex as string);
      if (matches) this.carriers.add(`${doubt.kind} ${doubt.name}`);
      return { doubt, expected: expected[0], matches };
    });
    return checks.flatMap(({ doubt, expected, matches }) => {
      const { at, caller, kind, id, name, pointer, hex = "", sightings, directory } = doubt;
      // Each sighting passes, as it would have if its subject had come first.
      if (matches)
        return Array<DigestCheck>(sightings).fill({ at, caller, kind, pointer, result: "matches" });
      const isCarrier = this.carriers.has(`${kind} ${name}`);
      const [context = {}] = directory.contextsOfDigest(kind, id);
      const diagnose = (): string | undefined =>
        this.diagnoses.digest(kind, context, Buffer.from(hex, "hex"));
      const mismatch = isCarrier
        ? { expected: expected ?? "", observed: hex, isAsSigned: asSigned(context), diagnose }
        : LAYOUT_UNCONFIRMED;
      const result = expected === undefined ? SUBJECT_MISSING : mismatch;
      // A member that never matched, and is not named for this digest, is some other hash.
      if (isUndecided(result) && !isCarrier && !/fingerprint|digest/i.test(name)) return [];
      return { at, caller, kind, pointer, result };
    });
  }

  private expected(kind: Kind, id: string, directory: Directory, isThorough: boolean): string[] {
    // Nearly every digest is that of a message's one version, which was kept.
    const [only, other] = kind === "envelope_digest" && !isThorough ? directory.envelopes.of(id) : [];
    const { envelope, envelopeDigest } = only?.value ?? {};
    if (envelopeDigest && !other && directory.bundles.of(envelope?.sender_key_id).length > 0)
      return [envelopeDigest];
    return directory.contextsOfDigest(kind, id).flatMap((context) => {
      const kept = kind === "envelope_digest" ? context.envelopeDigest : undefined;
      const digest = kept ?? this.transcripts.hexDigest(kind, context);
      const others = digest && isThorough ? this.transcripts.otherReadings(kind, context) : [];
      return digest ? [digest, ...others.map((bytes) => this.crypto.sha256Hex(bytes))] : [];
    });
  }
}
