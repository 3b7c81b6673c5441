// The user's own bytes, in each way that their file can be read.
import { inputError } from "../../formats/input-error.js";
import { fromAnyBase64, fromHex } from "../../crypto/encodings.js";
import { readWhole } from "../../formats/files/whole-file.js";

/** Far more than any step of a lawful exchange. */
const MOST_BYTES = 1024 * 1024;

export interface Reading {
  readonly readAs: "raw" | "hex" | "base64";
  readonly bytes: Uint8Array;
}

/** The likeliest first. Which of them was meant shows only beside a step. */
export function readMine(path: string): Reading[] {
  const raw = readWhole(path, MOST_BYTES);
  if (/^(\xff\xfe.\0|\xfe\xff\0)/s.test(raw.toString("latin1", 0, 4)))
    throw inputError(
      path,
      undefined,
      "is UTF-16, as PowerShell's > writes; save the bytes themselves, or as UTF-8",
    );
  const text = new TextDecoder().decode(raw).trim();
  // As sha256sum, Node's Buffer, Wireshark and C arrays write it.
  const digits = text.replace(/^([0-9a-f]{64}) [ *].+$/i, "$1").replace(/^<Buffer|>$|\b0x|[\s:,]/gi, "");
  const [hex, base64] = [fromHex(digits.toLowerCase()), fromAnyBase64(text.replace(/\s/g, ""))];
  return [
    ...(hex?.length ? [{ readAs: "hex", bytes: hex } as const] : []),
    { readAs: "raw", bytes: raw },
    ...(base64?.length ? [{ readAs: "base64", bytes: base64 } as const] : []),
  ];
}
