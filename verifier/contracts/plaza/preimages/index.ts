// The recorder's side of --preimages.
import { shellWord } from "../../../base/shell.js";
import { counted } from "../../../base/words.js";
import type { Exchange } from "../../../contract.js";
import { bufferOf } from "../../../crypto/choices.js";
import { writePrivate, type Target } from "../../../formats/files/output.js";
import { DIGEST_KINDS, SIGNED_KINDS } from "../constructions/artifacts.js";
import { Pool, type Source } from "./pool.js";
import type { Selection } from "./selection.js";

export interface Outcome extends Selection {
  readonly path: string;
  readonly capture: string;
  readonly candidates: number;
  readonly dropped: number;
  readonly isFull: boolean;
}

function whyNone({ candidates, signatures }: Outcome): string {
  if (signatures.accepted === 0) return "the recording holds no Plaza signature that the relay accepted";
  const where = "the program may build its transcripts where the recorder cannot see them";
  return `none of ${counted(candidates, "byte string")} fits a signature or digest; ${where}`;
}

function shortfalls({ kept, signatures, withheld, dropped, isFull }: Outcome): string[] {
  const roles = new Set(kept.values());
  const absent = SIGNED_KINDS.filter((kind) => !roles.has(kind));
  const isShort = signatures.satisfied < signatures.accepted;
  return [
    absent.length > 0 && `None for: ${absent.join(", ")}. Record a run that signs or verifies those too.`,
    withheld > 0 &&
      `Withheld ${counted(withheld, "more", "more")} that may hold a token, a key or message text.`,
    isFull && "Collecting stopped early, with more than learning needs.",
    !isFull &&
      isShort &&
      dropped > 0 &&
      `${counted(dropped, "likely candidate")} did not fit in memory; try a shorter run.`,
  ].filter((line) => line !== false);
}

/** What was kept for which transcripts, and what to run next. */
function summaryLines(outcome: Outcome): string[] {
  const { kept, signatures, path, capture } = outcome;
  if (kept.size === 0) return [`No preimages, so ${path} was not written: ${whyNone(outcome)}.`];
  const roles = [...kept.values()];
  const counts = [...SIGNED_KINDS, ...DIGEST_KINDS, "nested"].flatMap((role) => {
    const { length } = roles.filter((each) => each === role);
    return length > 0 ? `${role} ${length}` : [];
  });
  const share = `${signatures.satisfied} of ${counted(signatures.accepted, "accepted signature")}`;
  return [
    `Kept ${counted(kept.size, "preimage")} in ${path}, for ${share}: ${counts.join(", ")}.`,
    ...shortfalls(outcome),
    `Next: wireproof profile learn ${shellWord(capture)} --preimages ${shellWord(path)} --out profile.yaml`,
    ...(roles.includes("envelope_header") ? ["Add --keys FILE there, to learn the sealed payload too."] : []),
  ];
}

export class Preimages {
  private readonly pool = new Pool();

  constructor(
    private readonly target: Target,
    private readonly recordingPath: string,
  ) {}

  offer(source: Source, bytes: Uint8Array): void {
    this.pool.offer(source, bytes);
  }

  notice(exchange: Exchange, credentials: readonly string[]): void {
    this.pool.notice(exchange, credentials);
  }

  /** Writes the file, unless nothing was proved. Gives the lines to tell the user. */
  finish(): string[] {
    const { target, pool, recordingPath } = this;
    const selection = pool.select();
    const lines = [...selection.kept.keys()].map(
      (each) => `${JSON.stringify({ base64: bufferOf(each).toString("base64") })}\n`,
    );
    if (lines.length > 0) writePrivate(target, lines.join(""));
    const { size: candidates, dropped, isFull } = pool;
    return summaryLines({
      ...selection,
      path: target.path,
      capture: recordingPath,
      candidates,
      dropped,
      isFull,
    });
  }
}
