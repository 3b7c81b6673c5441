// Keys and URLs as people type them, for each contract's own settings.
import type { Path } from "../../base/schema-problem.js";
import { splitUrl } from "../../base/url.js";
import type { Mistake } from "../../contract.js";
import { fromAnyBase64, fromHex } from "../../crypto/encodings.js";

const KEY_BYTES = 32;

/** The key, or what is wrong with it. */
export function decodeKey(text: string): Uint8Array | string {
  if (/-----BEGIN |^\s*ssh-\w+ /.test(text))
    return `is a PEM or OpenSSH key; give its raw ${KEY_BYTES} bytes in base64`;
  const compact = text.replace(/\s/g, "");
  if (compact === "") return "is empty";
  // Base64 of 32 bytes has 43 characters or a "=", so it is never taken for hex.
  const key = fromHex(compact.replace(/^0x/, "").toLowerCase()) ?? fromAnyBase64(compact);
  if (key === undefined) return `is not ${KEY_BYTES} bytes in base64, base64url or hex`;
  return key.length === KEY_BYTES ? key : `is ${key.length} bytes long, not ${KEY_BYTES}`;
}

/** One key or a list of them. `decode` gives a key, or what is wrong with it. */
export function keysAt<Given>(
  path: Path,
  given: Given | Given[] | undefined,
  decode: (given: Given) => Uint8Array | string,
  mistake: Mistake,
): Uint8Array[] {
  if (Array.isArray(given))
    return given.flatMap((each, index) => keysAt([...path, index], each, decode, mistake));
  if (given === undefined) return [];
  const key = decode(given);
  if (typeof key === "string") throw mistake(path, key);
  return [key];
}

/** An origin, with the path below which the contract is served. */
export function homeAt(path: Path, text: string, mistake: Mistake): string {
  return originAt(path, text, mistake) + new URL(text.trim()).pathname.replace(/\/+$/, "");
}

export function originAt(path: Path, text: string, mistake: Mistake): string {
  const url = splitUrl(text.trim());
  if (typeof url === "object") return url.origin;
  throw mistake(path, "must be a URL that starts with http:// or https://");
}
