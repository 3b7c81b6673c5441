// The clauses. Unless one names its sources, it is from the draft's section on generating a signature.
import { Scope, type ClauseDefinition, type Party, type Rule } from "../../verifier/contract.js";
import * as directory from "./directories.js";
import * as request from "./requests.js";
import { TAG } from "./signatures.js";

type Checked = Extract<ClauseDefinition, { rules: unknown }>;
type Table = Record<string, Omit<Checked, "id" | "sources"> & Partial<Checked>>;

export const eachRequest = new Scope<request.Request>();
export const eachSignature = new Scope<request.Signed>();
export const eachDirectory = new Scope<directory.Directory>();

const GENERATING = "web-bot-auth#generating-http-message-signature";

const dutyOf =
  (party: Party) =>
  (check: request.Check): Rule =>
    eachSignature.always(party, (signed) => request.weighed(check(signed), signed));
const [client, server] = [dutyOf("client"), dutyOf("server")];
const served = (check: directory.Check): Rule =>
  eachDirectory.when("server", ({ reply }) => reply.status === 200, check);
const wellKnown = (check: directory.Check): Rule => served(directory.ifRegistered(check));

const DUTIES: Table = {
  "signature.syntax": {
    summary: "Signature and Signature-Input are well formed, and have the same labels.",
    sources: [GENERATING, "rfc9421#section-4"],
    severity: "medium",
    remedy:
      "Serialise both headers as structured-field dictionaries, with one label for each signature in both.",
    rules: [eachRequest.always("client", request.inputsParse), client(request.outputParses)],
  },
  "signature.components": {
    summary: "Each covered component is in the request, and is listed once.",
    sources: [GENERATING, "rfc9421#section-2.5"],
    severity: "medium",
    remedy: "List each component once, and sign after every covered header has been set.",
    rules: [client(request.componentsExist)],
  },
  "signature.valid": {
    summary: "The signature verifies under the key and the algorithm that it names.",
    sources: [GENERATING, "rfc9421#section-3.1"],
    severity: "high",
    remedy: "Compare the signer's base with the one that wireproof inspect prints.",
    verifiesSignatures: true,
    rules: [client(request.signatureVerifies)],
  },
  "signature.times": {
    summary: "The signature has created and expires, in whole seconds.",
    sources: [GENERATING, "rfc9421#section-2.3"],
    severity: "medium",
    remedy: "Add `created` and `expires` to the parameters, as integer Unix seconds.",
    rules: [client(request.hasTimes)],
  },
  "signature.keyid": {
    summary: "The keyid is the key's SHA-256 JWK thumbprint, in base64url.",
    severity: "medium",
    remedy: "Compute `keyid` from the public JWK as RFC 7638 says, and encode it without padding.",
    rules: [client(request.namesThumbprint)],
  },
  "key.asymmetric": {
    summary: "No signature is made with a shared secret.",
    sources: ["web-bot-auth#shared-secrets-considered-harmful"],
    severity: "high",
    remedy: "Replace the shared secret with a key pair, such as Ed25519, and publish its public half.",
    rules: [client(request.isAsymmetric)],
  },
  "signature.authority": {
    summary: "The signature covers @authority or @target-uri.",
    severity: "high",
    remedy: "Add `@authority` to the covered components.",
    rules: [client(request.coversOrigin)],
  },
  "signature.chain": {
    summary: "Whoever covers another signature also covers its input and all of its components.",
    sources: ["web-bot-auth#multiple-signatures"],
    severity: "medium",
    remedy:
      "Add the other signature's Signature-Input member, and each component that it covers, to your own list.",
    rules: [client(request.coversWholeChain)],
  },
  "agent.covered": {
    summary: "A signer covers the Signature-Agent that it sends.",
    sources: ["web-bot-auth#signature-agent"],
    severity: "medium",
    remedy: "Add the Signature-Agent member to the covered components.",
    rules: [client(request.coversAgent)],
  },
  "agent.https": {
    summary: "A member of Signature-Agent is a string that holds an https URL.",
    sources: ["web-bot-auth#signature-agent"],
    severity: "medium",
    remedy: "Write the member as a quoted URL that begins with https://.",
    readings: ["A URL with a path is lawful, as later revisions of the draft have it."],
    rules: [client(request.agentIsHttps)],
  },
  "directory.kid": {
    summary: "A kid in the well-known directory is its key's thumbprint.",
    sources: ["web-bot-auth#key-distribution-and-discovery"],
    severity: "low",
    remedy: "Set each `kid` to its key's RFC 7638 thumbprint, or leave it out.",
    rules: [wellKnown(directory.kidsAreThumbprints)],
  },
  "directory.media-type": {
    summary: "The well-known directory has its own media type.",
    sources: ["web-bot-auth#configuration"],
    severity: "low",
    remedy: "Set Content-Type to application/http-message-signatures-directory+json.",
    rules: [wellKnown(directory.hasMediaType)],
  },
  "directory.https": {
    summary: "The directory, and any metadata that leads to it, is served over HTTPS.",
    sources: ["web-bot-auth#configuration"],
    severity: "high",
    remedy: "Move the directory to an https URL, and name that one in Signature-Agent.",
    readings: ["A directory that is served over HTTPS may be served without TLS too."],
    rules: [served(directory.usesHttps), served(directory.linksToHttps)],
  },
};

/** A breach of these is a warning at most. Each finding gives its own reason for that. */
const CAUTIONS: Table = {
  "signature.tag": {
    summary: "The signature's tag is web-bot-auth.",
    severity: "low",
    remedy: "Set the signature's `tag` parameter to the string web-bot-auth.",
    rules: [client(request.hasTag)],
  },
  "signature.lifetime": {
    summary: "A signature should last a day at most.",
    severity: "low",
    remedy: "Set `expires` at most 86400 seconds after `created`.",
    rules: [client(request.lastsADay)],
  },
  "signature.fresh": {
    summary: "A request is sent while its signature lasts, give or take five minutes.",
    sources: ["web-bot-auth#verifier-outcomes"],
    severity: "medium",
    remedy: "Sign each request just before sending it, from a correct clock.",
    rules: [client(request.isFresh)],
  },
  "signature.digest": {
    summary: "A covered Content-Digest is that of the body.",
    severity: "medium",
    remedy: "Compute Content-Digest from the final body bytes, after any content coding.",
    rules: [client(request.digestMatches)],
  },
  "key.no-test-key": {
    summary: "The example keys of RFC 9421 stay out of production.",
    sources: ["web-bot-auth#test-and-demonstration-keys"],
    severity: "high",
    remedy: "Generate a key pair of your own, since anyone can sign with the published example.",
    rules: [client(request.isNoTestKey)],
  },
  "agent.sent": {
    summary: "Signature-Agent is a dictionary with a member under the signature's label.",
    sources: ["web-bot-auth#signature-agent"],
    severity: "low",
    remedy: 'Send the header as `LABEL="https://your.host"`, with the label of the signature.',
    rules: [client(request.sendsAgent)],
  },
  "transport.tls": {
    summary: "Signatures should be sent, and accepted, only over TLS.",
    sources: ["web-bot-auth#use-of-tls"],
    severity: "medium",
    remedy: {
      client: "Sign only requests to https URLs.",
      server: "Refuse signed requests that arrive without TLS.",
    },
    rules: [client(request.sendsOverTls), server(request.servesOverTls)],
  },
  "transport.proxy": {
    summary: "A proxy in front of the verifier keeps the authority that was signed.",
    sources: ["web-bot-auth#proxies-and-intermediaries"],
    severity: "medium",
    remedy: "Have the proxy pass the original Host on, or verify before it is rewritten.",
    rules: [server(request.keepsAuthority)],
  },
  "directory.status": {
    summary: "An agent's directory, or the metadata that leads to it, answers 200 without a redirect.",
    sources: ["web-bot-auth#key-distribution-and-discovery"],
    severity: "medium",
    remedy: "Serve it with status 200 at the very URL that Signature-Agent leads to.",
    rules: [eachDirectory.always("server", directory.answers)],
  },
  "directory.key-set": {
    summary: "The directory is a set of public JWKs.",
    sources: ["web-bot-auth#configuration"],
    severity: "high",
    remedy:
      "Serve an object whose `keys` list holds public members only, and replace any key whose secret was shown.",
    rules: [served(directory.isKeySet)],
  },
  "directory.alg": {
    summary: "A key's alg names a registered algorithm of HTTP signatures.",
    sources: ["web-bot-auth#configuration"],
    severity: "low",
    remedy: "Set `alg` to a name from RFC 9421, such as ed25519, or leave it out.",
    rules: [served(directory.algsAreRegistered)],
  },
  "directory.signed": {
    summary: "Each key should sign the well-known directory's reply.",
    sources: ["web-bot-auth#possession-proof-on-the-directory-response"],
    severity: "low",
    remedy: "Add one signature to the reply for each key that it lists.",
    rules: [wellKnown(directory.eachKeySigns)],
  },
  "directory.proof": {
    summary:
      "Such a proof verifies, covers the request's authority and the body's digest, and has times, a thumbprint and its own tag.",
    sources: ["web-bot-auth#possession-proof-on-the-directory-response"],
    severity: "medium",
    remedy:
      "Sign `@authority;req` and Content-Digest, with `created`, `expires`, the thumbprint and the directory's tag.",
    rules: [eachDirectory.each("server", directory.proofsServed, directory.proofHolds)],
  },
};

function clausesIn(table: Table, shared?: Partial<Checked>): Checked[] {
  return Object.entries(table).map(([name, own]) => ({
    id: `${TAG}.${name}`,
    sources: [GENERATING],
    ...shared,
    ...own,
  }));
}

export const CLAUSES = [...clausesIn(DUTIES), ...clausesIn(CAUTIONS, { basis: "inferred" })];
