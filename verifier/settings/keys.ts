import { WireproofError } from "../base/errors.js";
import type { Path } from "../base/schema-problem.js";
import { inputError } from "../formats/input-error.js";
import { isAddress } from "../contracts/happiness/constructions/address.js";
import { fromAnyBase64, fromHex } from "../crypto/encodings.js";
import { loadSettings } from "../formats/files/settings-file.js";
import { validate, type KeysFile } from "./keys.schema.js";

export type { KeysFile };
export type KeysSource = string | KeysFile;

export interface Keys {
  seeds: Uint8Array[];
  /** By address. */
  checkinKeys: Map<string, Uint8Array>;
  x25519: Uint8Array[];
}

const KEY_BYTES = 32;

/** `seedFromEnvironment` is the value of AGENT_HAPPINESS_SEED_B64; blank means unset. */
export async function loadKeys(source: KeysSource | undefined, seedFromEnvironment?: string): Promise<Keys> {
  const keys: Keys =
    source === undefined ? { seeds: [], checkinKeys: new Map(), x25519: [] } : await readKeys(source);
  if (seedFromEnvironment?.trim())
    keys.seeds.push(parseSeed(seedFromEnvironment, "AGENT_HAPPINESS_SEED_B64"));
  return keys;
}

/** `where` names the seed's source in the error. */
export function parseSeed(text: string, where: string): Uint8Array {
  const seed = decodeKey(text);
  if (typeof seed === "string") throw new WireproofError("unreadable-input", `${where}: the seed ${seed}`);
  return seed;
}

async function readKeys(source: KeysSource): Promise<Keys> {
  const { value, mistake } = await loadSettings(source, validate, "keys");

  function keyAt(path: Path, given: unknown): Uint8Array {
    const key = typeof given === "string" ? decodeKey(given) : decodeJwk(given as Record<string, unknown>);
    if (typeof key === "string") throw mistake(path, key);
    return key;
  }

  function keysAt(member: "seeds" | "x25519"): Uint8Array[] {
    const given = value[member] ?? [];
    return Array.isArray(given)
      ? given.map((key, index) => keyAt([member, index], key))
      : [keyAt([member], given)];
  }

  const keys = {
    seeds: keysAt("seeds"),
    checkinKeys: new Map<string, Uint8Array>(),
    x25519: keysAt("x25519"),
  };
  for (const [address, key] of Object.entries(value.checkin_keys ?? {})) {
    const path = ["checkin_keys", address];
    if (!isAddress(address.trim())) throw mistake(path, "is not a valid agnt1 address; write `ADDRESS: KEY`");
    keys.checkinKeys.set(address.trim(), keyAt(path, key));
  }
  // Whoever passes keys expects them to be used; an audit without them would quietly check less.
  if (typeof source === "string" && keys.seeds.length + keys.checkinKeys.size + keys.x25519.length === 0) {
    throw inputError(source, undefined, "holds no keys; give seeds, checkin_keys or x25519");
  }
  return keys;
}

/** The key, or what is wrong with it. */
function decodeKey(text: string): Uint8Array | string {
  if (/-----BEGIN |^\s*ssh-\w+ /.test(text))
    return `is a PEM or OpenSSH key; give its raw ${KEY_BYTES} bytes in base64`;
  const compact = text.replace(/\s/g, "");
  if (compact === "") return "is empty";
  // Base64 of 32 bytes has 43 characters or a "=", so it is never taken for hex.
  const key = fromHex(compact.replace(/^0x/, "").toLowerCase()) ?? fromAnyBase64(compact);
  if (key === undefined) return `is not ${KEY_BYTES} bytes in base64, base64url or hex`;
  return key.length === KEY_BYTES ? key : `is ${key.length} bytes long, not ${KEY_BYTES}`;
}

/** RFC 8037, section 2. */
function decodeJwk({ kty, crv, d }: Record<string, unknown>): Uint8Array | string {
  if (kty !== "OKP" || crv !== "X25519") return "is not an X25519 JWK (kty OKP, crv X25519)";
  return typeof d === "string" ? decodeKey(d) : "is a public JWK; the private one has the member d";
}
