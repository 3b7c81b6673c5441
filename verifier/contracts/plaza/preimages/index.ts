// The recorder's side of --preimages.
import { shellWord } from "../../../base/shell.js";
import { counted } from "../../../base/words.js";
import { base64 } from "../../../crypto/choices.js";
import { writePrivate, type Target } from "../../../formats/files/output.js";
import { DIGEST_KINDS, SIGNED_KINDS } from "../constructions/artifacts.js";
import { Pool } from "./pool.js";
import type { Selection } from "./selection.js";

function whyNone({ signatures }: Selection, candidates: number): string {
  if (signatures.accepted === 0) return "the recording holds no Plaza signature that the relay accepted";
  const where = "the program may build its transcripts where the recorder cannot see them";
  return `none of ${counted(candidates, "byte string")} fits a signature or digest; ${where}`;
}

function shortfalls({ kept, signatures, withheld }: Selection, { dropped, isFull }: Pool): string[] {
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

/** What was kept for which transcripts. */
function keptLine({ kept, signatures }: Selection, path: string): string {
  const roles = [...kept.values()];
  const counts = [...SIGNED_KINDS, ...DIGEST_KINDS, "nested"].flatMap((role) => {
    const { length } = roles.filter((each) => each === role);
    return length > 0 ? `${role} ${length}` : [];
  });
  const share = `${signatures.satisfied} of ${counted(signatures.accepted, "accepted signature")}`;
  return `Kept ${counted(kept.size, "preimage")} in ${path}, for ${share}: ${counts.join(", ")}.`;
}

/** A pool whose proved candidates end up in a file. */
export class Preimages extends Pool {
  constructor(
    private readonly target: Target,
    private readonly recordingPath: string,
  ) {
    super();
  }

  /** Writes the file, unless nothing was proved. Gives the lines to tell the user. */
  finish(): string[] {
    const { path } = this.target;
    const selection = this.select();
    const { kept } = selection;
    if (kept.size === 0)
      return [`No preimages, so ${path} was not written: ${whyNone(selection, this.size)}.`];
    const lines = [...kept.keys()].map((each) => `${JSON.stringify({ base64: base64(each) })}\n`);
    writePrivate(this.target, lines.join(""));
    const hasHeader = [...kept.values()].includes("envelope_header");
    return [
      keptLine(selection, path),
      ...shortfalls(selection, this),
      `Next: wireproof profile learn ${shellWord(this.recordingPath)} --preimages ${shellWord(path)} --out profile.yaml`,
      ...(hasHeader ? ["Add --keys FILE there, to learn the sealed payload too."] : []),
    ];
  }
}
