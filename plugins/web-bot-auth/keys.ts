// Public keys: how they are read and named, where they were published, and what verifies under them.
import { constants, createPublicKey, hash, verify, type JsonWebKey, type KeyObject } from "node:crypto";
import { getOrCreate } from "../../verifier/base/collections.js";
import { attempt } from "../../verifier/base/errors.js";
import { objectOf } from "../../verifier/base/members.js";
import type { Exchange } from "../../verifier/contract.js";
import type { Member } from "./signatures.js";

export const WELL_KNOWN = "/.well-known/http-message-signatures-directory";

/** The URI is registered only at the root of an origin. */
export const isWellKnown = ({ prefix, path }: Exchange): boolean => prefix + path === WELL_KNOWN;

export interface Key {
  /** RFC 7638. */
  readonly thumbprint: string;
  readonly kid: unknown;
  /** "RSA", or the curve. */
  readonly family: string;
  readonly object: KeyObject;
}

export type Algorithm = readonly [family: string, digest: string | null, options?: object];

export const pss = (saltLength: number): object => ({ padding: constants.RSA_PKCS1_PSS_PADDING, saltLength });
const RAW_ECDSA = { dsaEncoding: "ieee-p1363" };

/** The asymmetric algorithms of RFC 9421, section 3.3. */
export const ALGORITHMS = new Map<unknown, Algorithm>([
  ["ed25519", ["Ed25519", null]],
  ["rsa-pss-sha512", ["RSA", "sha512", pss(64)]],
  ["rsa-v1_5-sha256", ["RSA", "sha256"]],
  ["ecdsa-p256-sha256", ["P-256", "sha256", RAW_ECDSA]],
  ["ecdsa-p384-sha384", ["P-384", "sha384", RAW_ECDSA]],
]);

/** A signature without `alg` may also use one of JOSE's (section 3.3.7). */
export const ANY_ALGORITHM: readonly Algorithm[] = [
  ...ALGORITHMS.values(),
  ["RSA", "sha256", pss(32)],
  ["RSA", "sha384", pss(48)],
  ["RSA", "sha384"],
  ["RSA", "sha512"],
  ["P-521", "sha512", RAW_ECDSA],
  ["Ed448", null],
];

export function verifies(key: Key, algorithms: readonly Algorithm[], base: string, bytes: Buffer): boolean {
  return algorithms
    .filter(([family]) => family === key.family)
    .some(([, digest, options]) =>
      attempt(() => verify(digest, Buffer.from(base), { key: key.object, ...options }, bytes)),
    );
}

/** Takes the public members alone, so that a private one goes no further. */
export function readKey(given: unknown): Key | undefined {
  const { kty, crv, e, n, x, y, kid } = objectOf(given);
  const key = { kty, crv, e, n, x, y } as JsonWebKey;
  const object = attempt(() => createPublicKey({ key, format: "jwk" }));
  if (!object) return undefined;
  // Exported again, since padding or a leading zero would change the thumbprint.
  const jwk = object.export({ format: "jwk" });
  const thumbprint = hash("sha256", JSON.stringify(jwk, Object.keys(jwk).sort()), "base64url");
  return { thumbprint, kid, family: jwk.crv ?? "RSA", object };
}

/** The entries of a key set, of a client's metadata document, or of what should have been a set. */
export function entriesIn(document: unknown): unknown[] {
  const { jwks, keys = objectOf(jwks).keys, kty } = objectOf(document);
  return [keys ?? (kty || Array.isArray(document) ? document : [])].flat();
}

export const keysIn = (document: unknown): Key[] =>
  entriesIn(document).flatMap((each) => readKey(each) ?? []);

export function linkIn(document: unknown): URL | null {
  const { jwks_uri: link } = objectOf(document);
  return typeof link === "string" ? URL.parse(link) : null;
}

/** Without the scheme, since a recorder behind a TLS terminator writes http. */
export function addressOf(url: string | URL): string {
  const parsed = URL.parse(String(url));
  return parsed ? parsed.host + parsed.pathname : "";
}

/** What a verifier fetches for a member of Signature-Agent, and the type that says how to read it. */
export interface Source {
  readonly type: string;
  readonly url: URL;
}

/** The likeliest comes first. Without a type, later revisions name the key set itself, under any path. */
export function sourcesOf({ value }: Member): Source[] {
  const url = typeof value?.[0] === "string" ? URL.parse(value[0]) : null;
  const wellKnown = url && URL.parse(WELL_KNOWN, url.href);
  if (!wellKnown) return [];
  const given = value?.[1].get("type")?.toString();
  const usual = url.pathname === "/" ? ["directory", "jwks_uri"] : ["jwks_uri", "directory"];
  return (given ? [given] : usual).map((type) => ({ type, url: type === "directory" ? wellKnown : url }));
}

export class Keyring {
  /** By thumbprint, whoever published it. */
  private readonly anywhere = new Map<unknown, Key>();
  private readonly published = new Map<string, Map<string, Key>>();
  /** From a client's metadata to each key set that it has linked to. */
  protected readonly links = new Map<string, Set<string>>();

  /** The profile's keys speak for any agent. */
  constructor(private readonly given: readonly Key[]) {}

  learn(address: string, document: unknown): void {
    const known = getOrCreate(this.published, address, () => new Map<string, Key>());
    for (const key of keysIn(document))
      for (const keys of [known, this.anywhere]) keys.set(key.thumbprint, key);
    const link = linkIn(document);
    if (link) getOrCreate(this.links, address, () => new Set<string>()).add(link.href);
  }

  /** One URL's keys do not speak for another. A signature that names no agent is only its key's. */
  of(agents: readonly Member[], keyid: unknown): Key[] {
    const named = agents.flatMap(sourcesOf).map(({ url }) => addressOf(url));
    const addresses = [
      ...named,
      ...named.flatMap((each) => [...(this.links.get(each) ?? [])].map(addressOf)),
    ];
    const published = addresses.flatMap((each) => [...(this.published.get(each)?.values() ?? [])]);
    return (addresses.length > 0 ? published : [this.anywhere.get(keyid) ?? []].flat()).concat(this.given);
  }
}
