// Web Bot Auth: how automated agents sign HTTP requests, on RFC 9421. docs/web-bot-auth.md describes the plug-in.
import {
  defineContract,
  parseJsonBody,
  type Context,
  type Exchange,
  type Mistake,
  type Section,
} from "../../verifier/contract.js";
import type { Failure } from "./causes.js";
import { sectionOf } from "./inspect.js";
import {
  addressesOf,
  addressOf,
  attempt,
  Keyring,
  keysIn,
  objectOf,
  readKey,
  WELL_KNOWN,
  type Key,
} from "./keys.js";
import { DIRECTORIES, eachDirectory, MEDIA_TYPE, PRIVATE_MEMBER, proofsIn } from "./rules/directories.js";
import { PARAMETERS } from "./rules/parameters.js";
import { PARTIES } from "./rules/parties.js";
import { eachRequest, eachSignature, MASKED, THUMBPRINT } from "./rules/shared.js";
import { signatureVerifies, VALIDITY } from "./rules/validity.js";
import {
  agentsIn,
  agentsOf,
  examine,
  ownSignatures,
  signaturesIn,
  TAG,
  urlsOf,
  type Signature,
  type Verdict,
} from "./signatures.js";

/** What the traffic so far has shown. */
class Knowledge {
  readonly keyring: Keyring;
  /** The addresses at which signed requests say that keys are. */
  readonly named = new Set<string>();
  /** Each as an origin and a key whose valid signature it served. */
  readonly trusted = new Set<string>();
  /** By their Signature header. */
  readonly redirected = new Map<string | undefined, Failure["earlier"]>();
  /** The requests whose keys may yet come. */
  readonly waiting = new Set<string>();

  constructor(keys: readonly Key[]) {
    this.keyring = new Keyring(keys);
  }

  learn(exchange: Exchange): void {
    const { origin, path, query, headers, reply } = exchange;
    if (reply?.status === 200 && (path === WELL_KNOWN || mayHoldKeys(exchange)))
      this.keyring.learn(origin + path, parseJsonBody(reply.body)?.value);
    for (const address of urlsOf(agentsIn(headers)).flatMap(addressesOf)) this.named.add(address);
    if (reply?.headers.has("location") && !this.redirected.has(headers.get("signature")))
      this.redirected.set(headers.get("signature"), { origin, path, query });
  }

  keysFor(signature: Signature, { headers }: Exchange): Key[] {
    return this.keyring.of(urlsOf(agentsOf(signature, headers)), signature.parameters.get("keyid"));
  }

  examine(signature: Signature, exchange: Exchange): Verdict {
    const earlier = this.redirected.get(exchange.headers.get("signature"));
    const own = examine(signature, exchange, { keys: this.keysFor(signature, exchange), earlier });
    // Another origin's key cannot vouch for a signature. It can refute one, since a thumbprint names one key.
    const keys = own.key ? [] : this.keyring.of([], signature.parameters.get("keyid"));
    const foreign = keys.length > 0 ? examine(signature, exchange, { keys, earlier }) : undefined;
    return foreign?.failure ? foreign : own;
  }
}

type Audit = Context<Key[], Knowledge>;

function isSigned({ headers }: Exchange): boolean {
  const [input, hasAgent] = [headers.get("signature-input"), headers.has("signature-agent")];
  return !!input?.includes(TAG) || !!input?.includes('"signature-agent"') || hasAgent;
}

/** A member of Signature-Agent may point at a key set, or at a client's metadata, under any path. */
function mayHoldKeys({ method, reply }: Exchange): boolean {
  const text = method === "GET" && reply?.status === 200 ? reply.body.text : "";
  const has = (name: string): boolean => text.includes(`"${name}"`);
  return /^\s*\{/.test(text) && ((has("keys") && has("kty")) || (has("client_id") && has("jwks_uri")));
}

function isDirectory({ method, path }: Exchange): boolean {
  return method === "GET" && path === WELL_KNOWN;
}

function callerOf(signature: Signature | undefined, { headers }: Exchange): string | undefined {
  const [url = ""] = signature ? urlsOf(agentsOf(signature, headers)) : [];
  const keyid = signature?.parameters.get("keyid");
  return (
    attempt(() => new URL(url).host) ||
    (typeof keyid === "string" && THUMBPRINT.test(keyid) ? keyid : undefined)
  );
}

function judgeRequest(exchange: Exchange, signatures: readonly Signature[], audit: Audit): void {
  const { at, origin, headers, reply } = exchange;
  const isServed = reply !== undefined && reply.status < 400;
  const isProxied = [...headers.keys()].some((name) => /^(via|forwarded|x-forwarded-.*)$/.test(name));
  const request = { at, exchange, signatures, kind: "request" };
  audit.noteSubstance("attempted");
  audit.judge(eachRequest, request);
  for (const signature of signatures) {
    const verdict = audit.state.examine(signature, exchange);
    const pair = `${origin} ${verdict.key?.thumbprint}`;
    // Origins turn bots away for many reasons. A refusal bears a flaw out only from one that takes this key otherwise.
    const isRefused =
      [400, 401, 403].includes(reply?.status ?? 0) && audit.state.trusted.has(pair) && !isProxied;
    const handling = isServed ? "accepted" : isRefused ? "refused" : "unclear";
    const signed = {
      ...request,
      ...signature,
      ...verdict,
      handling,
      caller: callerOf(signature, exchange),
    } as const;
    audit.judge(eachSignature, signed);
    if (!verdict.valid && signatureVerifies(signed) === MASKED) audit.noteHabit("masked-header", at);
    if (!verdict.valid) continue;
    if (isServed) audit.state.trusted.add(pair);
    // The origin owes a signer nothing, so its answer adds nothing to a signature that verifies.
    audit.noteSubstance("accepted");
  }
}

function judgeDirectory(exchange: Exchange, audit: Audit): void {
  const { at, origin, path, reply } = exchange;
  if (!reply) return;
  const document = parseJsonBody(reply.body)?.value;
  const keys = reply.status === 200 ? keysIn(document) : [];
  const type = reply.headers.get("content-type")?.toLowerCase() ?? "";
  const isServed = keys.length > 0 || (reply.status === 200 && type.startsWith(MEDIA_TYPE));
  if (isServed) audit.noteSubstance("public-result");
  if (isServed || audit.state.named.has(addressOf(origin + path)))
    audit.judge(eachDirectory, { at, exchange, reply, document, keys, kind: "directory" });
}

function sectionsOf(exchange: Exchange, knowledge: Knowledge): Section[] {
  const { headers, reply } = exchange;
  const keys = reply && isDirectory(exchange) ? keysIn(parseJsonBody(reply.body)?.value) : [];
  const proofs = reply && isDirectory(exchange) ? proofsIn({ reply, keys }) : [];
  const check = { holds: false, says: "it holds a well-formed signature of Web Bot Auth" };
  const own = ownSignatures(headers);
  return [
    ...(isSigned(exchange) && own.length === 0
      ? [{ title: "Request", steps: [{ name: "input", about: "the Signature-Input header", check }] }]
      : own.map((each) => sectionOf(each, knowledge.examine(each, exchange)))),
    ...proofs.map((each) => sectionOf(each, examine(each, exchange, { keys, isReply: true }))),
  ];
}

function readSettings({ keys = [], ...rest }: Readonly<Record<string, unknown>>, mistake: Mistake): Key[] {
  for (const name of Object.keys(rest)) throw mistake([name], "is unknown; the only setting is keys");
  if (!Array.isArray(keys)) throw mistake(["keys"], "must be a list of JWKs");
  return keys.flatMap((entry, index) => {
    // No lawful signature is made with a shared secret, so there is nothing to verify with one.
    if (objectOf(entry).kty === "oct") return [];
    const key = readKey(entry);
    if (key) return key;
    throw mistake(["keys", index], "must be a public JWK: kty with crv and x, or with n and e");
  });
}

const placeOf = ({ at }: Exchange): string => `${at.input} ${at.exchange}`;
const labelOf = (exchange: Exchange): string =>
  isSigned(exchange) && !isDirectory(exchange) ? "signed request" : "key directory";

export default defineContract({
  name: TAG,
  title: "Web Bot Auth",
  clauses: [...VALIDITY, ...PARAMETERS, ...PARTIES, ...DIRECTORIES],
  settings: readSettings,
  start: (keys) => new Knowledge(keys),
  recognise: (exchange) => isSigned(exchange) || isDirectory(exchange) || mayHoldKeys(exchange),
  decode(exchange, audit) {
    audit.state.learn(exchange);
    if (!isSigned(exchange)) return;
    const signatures = ownSignatures(exchange.headers);
    const hasKey = (each: Signature): boolean =>
      audit.state
        .keysFor(each, exchange)
        .some(({ thumbprint }) => thumbprint === each.parameters.get("keyid"));
    if (signatures.every(hasKey)) judgeRequest(exchange, signatures, audit);
    else audit.state.waiting.add(placeOf(exchange));
  },
  secondLook(exchange, audit) {
    if (audit.state.waiting.has(placeOf(exchange)))
      judgeRequest(exchange, ownSignatures(exchange.headers), audit);
    if (isDirectory(exchange)) judgeDirectory(exchange, audit);
  },
  outline: (exchange) => ({
    label: `${exchange.method} ${labelOf(exchange)}`,
    caller: callerOf(ownSignatures(exchange.headers)[0], exchange),
    thread: undefined,
  }),
  isPublic: (name) => /^(kty|crv|kid|alg|use|nbf|exp)$/.test(name),
  allowList: {
    headers: [/^(signature(-input|-agent)?|content-digest|x-forwarded-(host|proto)|x-wireproof-host)$/i],
    replyMembers: [[/^(kty|crv|kid|alg|use|key_ops|x|y|n|e|jwks_uri|client_id)$/, /^/]],
    documents: [new RegExp(`^${WELL_KNOWN}$`)],
    secretMembers: [PRIVATE_MEMBER],
  },
  signedHeaders: (headers) =>
    signaturesIn(headers).flatMap(({ covered }) =>
      covered.flatMap(([name]) => (typeof name === "string" ? name : [])),
    ),
  inspector(keys) {
    const knowledge = new Knowledge(keys);
    return {
      observe: (item) => void (item.type === "exchange" && knowledge.learn(item)),
      workOut: (item) =>
        item.type === "exchange"
          ? { subject: labelOf(item), sections: sectionsOf(item, knowledge), secrets: [] }
          : { subject: item.kind, sections: [], secrets: [] },
    };
  },
});
