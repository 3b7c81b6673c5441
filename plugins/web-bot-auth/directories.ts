// The checks of an agent's key directory: at its well-known path, or wherever Signature-Agent leads.
import { objectOf } from "../../verifier/base/members.js";
import {
  breach,
  EXACT_BYTES,
  isUnread,
  ourReading,
  parseJsonBody,
  PASS,
  REPLY_BODY_LOST,
  undecided,
  undeclared,
  type Claim,
  type Exchange,
  type Outcome,
} from "../../verifier/contract.js";
import { ALGORITHMS, entriesIn, isWellKnown, keysIn, linkIn, readKey, type Key } from "./keys.js";
import { clocksOf, digestFits, ifLocal, MASKED, OLDER_DRAFT, RECOMMENDED, SKEW } from "./shared.js";
import { holdsMask, signaturesIn, type Signature } from "./signatures.js";
import { examine, signedTexts } from "./verify.js";

export interface Directory extends Exchange {
  readonly kind: "directory";
  readonly reply: NonNullable<Exchange["reply"]>;
  readonly document: unknown;
  readonly keys: readonly Key[];
  readonly mediaType: string;
  /** It has keys, a link to them, or the media type. */
  readonly offersKeys: boolean;
  readonly proofs: readonly Signature[];
  /** It was named as a client's metadata, which holds the key set or links to it. */
  readonly isCard: boolean;
  /** Whether its address is served over HTTPS, if any fetch shows that. */
  readonly overHttps?: Claim<boolean> | undefined;
}

export type Check = (directory: Directory) => Outcome | undefined;

const PROOFS = ["/response/headers/signature-input"];

export const PRIVATE_MEMBER = /^(d|p|q|dp|dq|qi|k)$/;
const MEDIA_TYPE = "application/http-message-signatures-directory";
const PROOF_TAG = "http-message-signatures-directory";
const OPTIONAL = ourReading("A verifier that fetches the directory itself needs no proof.");
const ONLY_HTTP = undeclared({
  statement: "The directory is not served over HTTPS as well.",
  otherwise: "It is served both ways, and the inputs hold only a fetch without TLS.",
  remedy:
    "Record a fetch of both URLs, the https one last. Outside the well-known path, add --origin web-bot-auth=https://AGENT so that a failed fetch is read.",
});
const UNCHECKED_DIGEST = undecided(
  "The capture does not hold the directory's bytes as they travelled.",
  "Fetch it without compression, and record it with wireproof record.",
);

const isKeyOf = ({ parameters }: Signature, { thumbprint }: Key): boolean => parameters.keyid === thumbprint;

export function directoryOf(exchange: Exchange, reply: Directory["reply"], isCard = false): Directory {
  const document = parseJsonBody(reply.body)?.value;
  const keys = reply.status === 200 ? keysIn(document) : [];
  const mediaType = reply.headers.get("content-type")?.split(";")[0]?.trim().toLowerCase() ?? "";
  // A signature under another tag may be a gateway's, unless it names one of these keys.
  const isProof = (each: Signature): boolean =>
    each.parameters.tag === PROOF_TAG || keys.some((key) => isKeyOf(each, key));
  const proofs = signaturesIn(reply.headers).filter(isProof);
  const pointsToKeys = mediaType.startsWith(MEDIA_TYPE) || (isCard && !!linkIn(document));
  const offersKeys = keys.length > 0 || (reply.status === 200 && pointsToKeys);
  return { ...exchange, kind: "directory", reply, document, keys, mediaType, offersKeys, proofs, isCard };
}

/** Verifiers ask over HTTPS, so port 80 is free to answer otherwise. */
export const isAside = ({ origin, overHttps }: Directory): boolean =>
  origin.startsWith("http:") && !!overHttps?.value;

/** A key set elsewhere may have other readers, and owes no kid, media type or proof. */
const isRegistered = (directory: Directory): boolean => isWellKnown(directory) && !isAside(directory);

export function ifRegistered(check: Check): Check {
  return (directory) => {
    const { origin, overHttps = ONLY_HTTP } = directory;
    const outcome = isRegistered(directory) ? check(directory) : undefined;
    if (outcome?.kind !== "breach" || origin.startsWith("https:") || ifLocal(origin)) return outcome;
    return { ...outcome, given: [...(outcome.given ?? []), overHttps] };
  };
}

export const answers: Check = ({ origin, reply: { status } }) => {
  if (status === 200) return PASS;
  // Caching, and the usual redirect from http, are no failures.
  if (status === 304 || origin.startsWith("http:")) return undefined;
  return breach({
    message: `The directory of an agent ${status >= 300 && status < 400 ? "redirects" : "does not answer 200"}.`,
    observed: String(status),
    marks: ["/response/status"],
    given: [ourReading("Anyone can name this origin in a request, and an outage breaks no duty.")],
  });
};

export const kidsAreThumbprints: Check = ({ document }) => {
  const { keys: entries } = objectOf(document);
  const keys = Array.isArray(entries) ? entries.map(readKey) : [];
  const labelled = keys.filter((key) => key?.kid !== undefined && key.kid !== null);
  const wrong = labelled.find((key) => key?.kid !== key?.thumbprint);
  if (!wrong) return labelled.length > 0 ? PASS : undefined;
  const pointer = `/response/body/keys/${keys.indexOf(wrong)}/kid`;
  return breach({ message: "A key's kid is not its thumbprint.", expected: wrong.thumbprint, pointer });
};

export const hasMediaType: Check = ({ mediaType, keys }) => {
  if (mediaType === `${MEDIA_TYPE}+json`) return PASS;
  const anyPage = ourReading("The reply shows no key, so it may be a page that is served at any path.");
  return breach({
    message: "The directory is not served with its own media type.",
    expected: `${MEDIA_TYPE}+json`,
    pointer: "/response/headers/content-type",
    given: [mediaType === MEDIA_TYPE && OLDER_DRAFT, keys.length === 0 && anyPage],
  });
};

export const usesHttps: Check = ({ origin, offersKeys, overHttps }) => {
  if (!offersKeys) return undefined;
  if (origin.startsWith("https:")) return PASS;
  if (overHttps?.value) return undefined;
  // A recorder behind a TLS terminator writes http.
  const given = [EXACT_BYTES, ifLocal(origin) || (overHttps ?? ONLY_HTTP)];
  return breach({ message: "The directory is served only without TLS.", pointer: "/request/url", given });
};

/** A verifier follows the link as it is written, whatever HTTPS serves beside it. */
export const linksToHttps: Check = ({ document, isCard }) => {
  const link = isCard ? linkIn(document) : null;
  if (link?.protocol !== "http:") return undefined;
  return breach({
    message: "The client's metadata links to its keys without TLS.",
    pointer: "/response/body/jwks_uri",
    remedy: "Set `jwks_uri` to an https URL.",
    given: [ourReading("The draft demands HTTPS of the directory, and does not speak of the link to it.")],
  });
};

export const isKeySet: Check = ({ document, reply, isCard }) => {
  if (reply.body.state === "damaged" || isUnread(reply.body)) return REPLY_BODY_LOST;
  const given = [ourReading("The draft describes the format, and leaves malformed entries to the verifier.")];
  const fail = (message: string): Outcome => breach({ message, pointer: "/response/body", given });
  const entries = entriesIn(document).map(objectOf);
  if (entries.flatMap(Object.keys).some((name) => PRIVATE_MEMBER.test(name)))
    return fail("The directory publishes a private key.");
  const { jwks, jwks_uri: link } = objectOf(document);
  // The set behind a link is judged where it is fetched.
  if (isCard && !jwks)
    return typeof link === "string"
      ? undefined
      : fail("The client's metadata has neither jwks nor jwks_uri.");
  if (!Array.isArray(objectOf(isCard ? jwks : document).keys))
    return fail("The directory is not a JWK set, with a list named keys.");
  // RFC 7517 has a reader pass over types of key that it does not know.
  const known = entries.filter(({ kty }) => [undefined, "OKP", "RSA", "EC"].includes(kty as string));
  return known.every(readKey) ? PASS : fail("An entry of the directory is not a usable key.");
};

export const algsAreRegistered: Check = ({ document }) => {
  const algs = entriesIn(document).flatMap((entry) => objectOf(entry).alg ?? []);
  if (algs.every((alg) => ALGORITHMS.has(alg))) return algs.length > 0 ? PASS : undefined;
  return breach({
    message: "A key's alg is not a registered algorithm of HTTP signatures.",
    pointer: "/response/body",
    given: [ourReading("Later revisions of the draft take JOSE's names, and the registry may have grown.")],
  });
};

export const eachKeySigns: Check = ({ keys, proofs, reply }) => {
  if (keys.length === 0) return undefined;
  if (holdsMask(reply.headers.get("signature-input"))) return MASKED;
  if (keys.every((key) => proofs.some((proof) => isKeyOf(proof, key)))) return PASS;
  return breach({
    message: "A key does not sign the directory's reply.",
    marks: PROOFS,
    given: [RECOMMENDED],
  });
};

export function proofsServed(directory: Directory): (Signature & Pick<Directory, "at">)[] {
  const { at, reply, proofs } = directory;
  return reply.status === 200 && isRegistered(directory) ? proofs.map((proof) => ({ at, ...proof })) : [];
}

export function proofHolds(proof: Signature, directory: Directory): Outcome {
  const { reply, keys } = directory;
  const { tag, created, expires } = proof.parameters;
  const fail = (problem: string, cause?: string): Outcome =>
    breach({
      message: `A proof of possession ${problem}.`,
      marks: PROOFS,
      given: [OPTIONAL],
      diagnose: () => cause,
    });
  const covers = (wanted: string, isRequests: boolean): boolean =>
    proof.covered.some(([name, own]) => name === wanted && own.has("req") === isRequests);
  if (tag !== PROOF_TAG) return fail(`lacks the tag ${PROOF_TAG}`);
  if (!covers("@authority", true)) return fail("does not cover @authority with req");
  if (![created, expires].every(Number.isInteger)) return fail("lacks created or expires");
  if (Number(created) > Math.max(...clocksOf(directory)) + SKEW) return fail("is dated ahead");
  if (keys.length === 0) return REPLY_BODY_LOST;
  if (!keys.some((key) => isKeyOf(proof, key)))
    return fail("names no key of the directory by its thumbprint");
  const verdict = examine(proof, directory, keys);
  if (!verdict.valid)
    return signedTexts({ ...proof, ...verdict }, directory).some(holdsMask)
      ? MASKED
      : fail("does not verify", verdict.cause?.[1]);
  if (!covers("content-digest", false))
    return fail("does not cover Content-Digest, as earlier revisions allowed");
  if (digestFits(reply.headers.get("content-digest"), reply.body)) return PASS;
  // The digest is of the compressed bytes, which captures do not keep.
  if (reply.body.state !== "whole" || reply.headers.has("content-encoding")) return UNCHECKED_DIGEST;
  return fail("covers a Content-Digest that is not the body's");
}
