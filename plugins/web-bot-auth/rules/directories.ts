// The clauses about the key directory at an agent's well-known path.
import {
  breach,
  EXACT_BYTES,
  isMasked,
  ourReading,
  PASS,
  REPLY_BODY_LOST,
  Scope,
  undecided,
  type ClauseDefinition,
  type Exchange,
  type Occasion,
  type Outcome,
  type Rule,
} from "../../../verifier/contract.js";
import { entriesIn, objectOf, readKey, type Key } from "../keys.js";
import { examine, holdsMask, signaturesIn, type Signature } from "../signatures.js";
import {
  caution,
  clause,
  digestFits,
  isPrivate,
  LOCAL,
  MASKED,
  OLDER_DRAFT,
  RECOMMENDED,
  SKEW,
} from "./shared.js";

export interface Directory extends Occasion {
  readonly exchange: Exchange;
  readonly reply: NonNullable<Exchange["reply"]>;
  readonly document: unknown;
  readonly keys: readonly Key[];
}

/** Only one that has keys or the media type, or that a signed request names. Any other may take no part. */
export const eachDirectory = new Scope<Directory>();

export const PRIVATE_MEMBER = /^(d|p|q|dp|dq|qi|k)$/;
export const MEDIA_TYPE = "application/http-message-signatures-directory";
const PROOF_TAG = "http-message-signatures-directory";
const DISCOVERY = "web-bot-auth#key-distribution-and-discovery";
const FORMAT = "web-bot-auth#configuration";
const PROOF = "web-bot-auth#possession-proof-on-the-directory-response";
const OPTIONAL = ourReading("A verifier that fetches the directory itself needs no proof.");
const UNCHECKED_DIGEST = undecided(
  "The capture does not hold the directory's bytes as they travelled.",
  "Fetch it without compression, and record it with wireproof record.",
);

function served(check: (directory: Directory) => Outcome | undefined): Rule {
  return eachDirectory.when("server", ({ reply }) => reply.status === 200, check);
}

function answers({ exchange, reply: { status } }: Directory): Outcome | undefined {
  if (status === 200) return PASS;
  // Caching, and the usual redirect from http, are no failures.
  if (status === 304 || exchange.origin.startsWith("http:")) return undefined;
  return breach({
    message: `The directory of an agent ${status >= 300 && status < 400 ? "redirects" : "does not answer 200"}.`,
    observed: String(status),
    given: [ourReading("Anyone can name this origin in a request, and an outage breaks no duty.")],
  });
}

function kidsAreThumbprints({ document }: Directory): Outcome | undefined {
  const { keys } = objectOf(document);
  const labelled = (Array.isArray(keys) ? keys : []).flatMap((entry, index) => {
    const key = readKey(entry);
    return key?.kid === undefined || key.kid === null ? [] : { ...key, index };
  });
  const wrong = labelled.find(({ kid, thumbprint }) => kid !== thumbprint);
  if (!wrong) return labelled.length > 0 ? PASS : undefined;
  if (typeof wrong.kid === "string" && isMasked(wrong.kid)) return REPLY_BODY_LOST;
  const pointer = `/response/body/keys/${wrong.index}/kid`;
  return breach({ message: "A key's kid is not its thumbprint.", expected: wrong.thumbprint, pointer });
}

function hasMediaType({ reply, keys }: Directory): Outcome | undefined {
  const type = reply.headers.get("content-type")?.split(";")[0]?.trim().toLowerCase();
  if (type === `${MEDIA_TYPE}+json`) return PASS;
  return breach({
    message: "The directory is not served with its own media type.",
    expected: `${MEDIA_TYPE}+json`,
    pointer: "/response/headers/content-type",
    given: [
      type === MEDIA_TYPE && OLDER_DRAFT,
      keys.length === 0 &&
        ourReading("The reply shows no key, so it may be a page that is served at any path."),
    ],
  });
}

function usesHttps({ exchange: { origin } }: Directory): Outcome {
  if (origin.startsWith("https:")) return PASS;
  // A recorder behind a TLS terminator writes http.
  const given = [EXACT_BYTES, isPrivate(origin) && LOCAL];
  return breach({ message: "The directory is served without TLS.", pointer: "/request/url", given });
}

function isKeySet({ document, reply }: Directory): Outcome {
  if (reply.body.state === "damaged") return REPLY_BODY_LOST;
  const given = [ourReading("The draft describes the format, and leaves malformed entries to the verifier.")];
  const fail = (message: string): Outcome => breach({ message, pointer: "/response/body", given });
  const entries = entriesIn(document).map(objectOf);
  if (entries.some((entry) => Object.keys(entry).some((name) => PRIVATE_MEMBER.test(name))))
    return fail("The directory publishes a private key.");
  if (!Array.isArray(objectOf(document).keys))
    return fail("The directory is not a JWK set, with a list named keys.");
  // RFC 7517 has a reader pass over types of key that it does not know.
  const isBroken = (entry: (typeof entries)[number]): boolean =>
    [undefined, "OKP", "RSA", "EC"].includes(entry.kty as string) && !readKey(entry);
  return entries.some(isBroken) ? fail("An entry of the directory is not a usable key.") : PASS;
}

/** A signature under another tag may be a gateway's, unless it names one of these keys. */
export function proofsIn({ reply, keys }: Pick<Directory, "reply" | "keys">): Signature[] {
  return signaturesIn(reply.headers).filter(
    ({ parameters }) =>
      parameters.get("tag") === PROOF_TAG ||
      keys.some(({ thumbprint }) => thumbprint === parameters.get("keyid")),
  );
}

function eachKeySigns(directory: Directory): Outcome | undefined {
  if (directory.keys.length === 0) return undefined;
  if (holdsMask(directory.reply.headers.get("signature-input"))) return MASKED;
  const named = new Set(proofsIn(directory).map(({ parameters }) => parameters.get("keyid")));
  if (directory.keys.every(({ thumbprint }) => named.has(thumbprint))) return PASS;
  return breach({ message: "A key does not sign the directory's reply.", given: [RECOMMENDED] });
}

function proofHolds(proof: Signature, { exchange, reply, keys }: Directory): Outcome {
  const { covered, parameters, output } = proof;
  const fail = (problem: string, cause?: string): Outcome =>
    breach({ message: `A proof of possession ${problem}.`, given: [OPTIONAL], diagnose: () => cause });
  const covers = (wanted: string, isRequests: boolean): boolean =>
    covered.some(([name, own]) => name === wanted && own.has("req") === isRequests);
  const [created, expires] = [parameters.get("created"), parameters.get("expires")];
  if (parameters.get("tag") !== PROOF_TAG) return fail(`lacks the tag ${PROOF_TAG}`);
  if (!covers("@authority", true)) return fail("does not cover @authority with req");
  if (!Number.isInteger(created) || !Number.isInteger(expires)) return fail("lacks created or expires");
  if ((created as number) > exchange.start / 1000 + SKEW) return fail("is dated ahead");
  if (keys.length === 0) return REPLY_BODY_LOST;
  if (!keys.some(({ thumbprint }) => thumbprint === parameters.get("keyid")))
    return fail("names no key of the directory by its thumbprint");
  const { valid, cause } = examine(proof, exchange, { keys, isReply: true });
  if (!valid) return holdsMask(output?.text) ? MASKED : fail("does not verify", cause?.text);
  if (!covers("content-digest", false))
    return fail("does not cover Content-Digest, as earlier revisions allowed");
  if (digestFits(reply.headers.get("content-digest"), reply.body)) return PASS;
  // The digest is of the compressed bytes, which captures do not keep.
  if (reply.body.state !== "whole" || reply.headers.has("content-encoding")) return UNCHECKED_DIGEST;
  return fail("covers a Content-Digest that is not the body's");
}

export const DIRECTORIES: ClauseDefinition[] = [
  caution(
    "directory.status",
    {
      summary: "An agent's directory answers 200, without a redirect.",
      sources: [DISCOVERY],
      severity: "medium",
      remedy: "Serve the key set at the well-known path itself, with status 200.",
    },
    eachDirectory.always("server", answers),
  ),
  clause(
    "directory.kid",
    {
      summary: "A kid in the directory is its key's thumbprint.",
      sources: [DISCOVERY],
      severity: "low",
      remedy: "Set each `kid` to its key's RFC 7638 thumbprint, or leave it out.",
    },
    served(kidsAreThumbprints),
  ),
  clause(
    "directory.media-type",
    {
      summary: "The directory has its own media type.",
      sources: [FORMAT],
      severity: "low",
      remedy: "Set Content-Type to application/http-message-signatures-directory+json.",
    },
    served(hasMediaType),
  ),
  clause(
    "directory.https",
    {
      summary: "The directory is served over HTTPS.",
      sources: [FORMAT],
      severity: "high",
      remedy: "Move the directory to an https URL, and name that one in Signature-Agent.",
    },
    served(usesHttps),
  ),
  caution(
    "directory.key-set",
    {
      summary: "The directory is a set of public JWKs.",
      sources: [FORMAT],
      severity: "high",
      remedy:
        "Serve an object whose `keys` list holds public members only, and replace any key whose secret was shown.",
    },
    served(isKeySet),
  ),
  caution(
    "directory.signed",
    {
      summary: "Each key should sign the directory's reply.",
      sources: [PROOF],
      severity: "low",
      remedy: "Add one signature to the reply for each key that it lists.",
    },
    served(eachKeySigns),
  ),
  caution(
    "directory.proof",
    {
      summary:
        "Such a proof verifies, covers the request's authority and the body's digest, and has times, a thumbprint and its own tag.",
      sources: [PROOF],
      severity: "medium",
      remedy:
        "Sign `@authority;req` and Content-Digest, with `created`, `expires`, the thumbprint and the directory's tag.",
    },
    eachDirectory.each(
      "server",
      (directory) =>
        directory.reply.status === 200
          ? proofsIn(directory).map((proof) => ({ at: directory.at, proof }))
          : [],
      ({ proof }, directory) => proofHolds(proof, directory),
    ),
  ),
];
