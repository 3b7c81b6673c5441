import { usageError } from "../base/errors.js";
import { addressOf } from "../contracts/happiness/constructions/address.js";
import { deriveCheckinKey } from "../contracts/happiness/constructions/checkin-cipher.js";
import { parseSeed, SEED_VARIABLE } from "../contracts/happiness/settings.js";
import { toBase64 } from "../crypto/encodings.js";
import { fast } from "../crypto/fast.js";
import { writePrivate } from "../formats/files/output.js";
import { reserve, type Overwrite } from "../formats/files/reserve.js";
import { textOf } from "../formats/files/whole-file.js";
import { limitError } from "../formats/input-error.js";
import { tell } from "./terminal.js";

const HOW_TO_GIVE_IT = `set ${SEED_VARIABLE}, or pipe the seed to standard input`;
const MOST_PIPED = 4096;

async function readPiped(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk as Buffer]);
    if (bytes.length > MOST_PIPED)
      throw limitError("-", `is past the limit of ${MOST_PIPED} characters for a seed`);
  }
  return textOf("-", bytes).trim();
}

async function readSeed(): Promise<Uint8Array> {
  const fromEnvironment = process.env[SEED_VARIABLE];
  if (fromEnvironment) return parseSeed(fromEnvironment, SEED_VARIABLE);
  // A terminal would show the seed as it was typed.
  const piped = process.stdin.isTTY ? "" : await readPiped();
  if (!piped) throw usageError(`no seed was given: ${HOW_TO_GIVE_IT}`);
  return parseSeed(piped, "standard input");
}

export async function run(
  strayArguments: string[],
  { out, overwrite }: Overwrite & { out?: string },
): Promise<void> {
  if (strayArguments.length > 0) {
    throw usageError(`keys derive takes no argument, which others could see: ${HOW_TO_GIVE_IT}`);
  }
  const [target] = await reserve(out === undefined ? [] : [{ path: out }], { inputs: ["-"], overwrite });
  const seed = await readSeed();
  const address = addressOf(fast, fast.ed25519PublicKey(seed));
  const keysFile =
    "# For wireproof audit --keys. This key decrypts the agent's check-ins, and cannot sign.\n" +
    `checkin_keys:\n  ${address}: "${toBase64(deriveCheckinKey(fast, seed, address))}"\n`;

  if (target === undefined) {
    process.stdout.write(keysFile);
  } else {
    writePrivate(target, keysFile);
    tell(`Wrote ${target.path}, with the check-in key of ${address}`);
  }
}
