import { createPrivateKey, createPublicKey, generateKeyPairSync, hash, type KeyObject } from "node:crypto";
import { inputError } from "../../formats/input-error.js";

/** By Node's name for the curve or key type. Ed25519 hashes for itself. */
const ALGORITHMS: Record<string, { name: string; hash: string | null }> = {
  ed25519: { name: "Ed25519", hash: null },
  prime256v1: { name: "ECDSA P-256", hash: "sha256" },
};

export interface SigningKey {
  readonly key: KeyObject;
  readonly name: string;
  readonly hash: string | null;
}

/** Ed25519, because its signatures are deterministic: the same report and time give the same bytes. */
export function generateSigningKey(): { privateKey: string; publicKey: string } {
  return generateKeyPairSync("ed25519", {
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" },
  });
}

function parseKey(create: (pem: string) => KeyObject, pem: string, where: string): SigningKey {
  if (pem.includes("ENCRYPTED"))
    throw inputError(where, "the key is under a passphrase, which wireproof cannot ask for");
  let key: KeyObject;
  try {
    // RFC 7468 allows CR alone as a line end, and OpenSSL does not. A key pasted from YAML is indented.
    key = create(
      pem
        .split(/[\r\n]+/)
        .map((line) => line.trim())
        .join("\n"),
    );
  } catch {
    throw inputError(where, "not an Ed25519 or P-256 key in PEM form (wireproof keygen makes one)");
  }
  const kind = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? "unknown";
  const algorithm = ALGORITHMS[kind];
  if (!algorithm) throw inputError(where, `the key is ${kind}, and must be Ed25519 or P-256`);
  return { key, ...algorithm };
}

export function parsePrivateKey(pem: string, where: string): SigningKey {
  if (pem.includes("PUBLIC KEY") && !pem.includes("PRIVATE KEY")) {
    throw inputError(where, "this is a public key, and signing needs the private one");
  }
  return parseKey(createPrivateKey, pem, where);
}

export function parsePublicKey(pem: string, where: string): SigningKey {
  return parseKey(createPublicKey, pem, where);
}

/** SHA-256 of a public key's DER, as `openssl pkey -pubin -outform DER | sha256sum` prints it. */
export function fingerprintOf({ key }: SigningKey): string {
  return hash("sha256", key.export({ type: "spki", format: "der" }));
}
