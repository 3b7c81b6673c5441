// Web Bot Auth: how automated agents sign HTTP requests, on RFC 9421. docs/web-bot-auth.md describes the plug-in.
import { append, getOrCreate } from "../../verifier/base/collections.js";
import { objectOf } from "../../verifier/base/members.js";
import { defineContract, parseJsonBody, placeKey, shownBy } from "../../verifier/contract.js";
import type { Context, Exchange, Mistake, Place, Reply, Section } from "../../verifier/contract.js";
import { pathsOf } from "./base.js";
import { CLAUSES, eachDirectory, eachRequest, eachSignature } from "./clauses.js";
import { detailOf } from "./detail.js";
import { directoryOf, isAside, PRIVATE_MEMBER, type Directory } from "./directories.js";
import { NO_SIGNATURE, sectionOf } from "./inspect.js";
import {
  addressOf,
  isWellKnown,
  Keyring,
  readKey,
  sourcesOf,
  WELL_KNOWN,
  type Key,
  type Source,
} from "./keys.js";
import { signatureVerifies, suspectsOf, weighed } from "./requests.js";
import { MASKED, showsProxy, SKEW, THUMBPRINT } from "./shared.js";
import { agentsIn, ownSignatures, signaturesIn, TAG, urlsOf, type Signature } from "./signatures.js";
import { examine, type Target, type Verdict } from "./verify.js";

const addressIn = (exchange: Exchange): string => addressOf(exchange.origin + pathsOf(exchange)[0]);
const targetIn = (exchange: Exchange): string => addressIn(exchange) + exchange.query;

/** A fetch over HTTPS that found no keys, and the span of time for which it speaks. */
type Miss = Readonly<{ at: Place; from: number; to: number }>;

/** What the traffic so far has shown. */
class Knowledge extends Keyring {
  /** By address and then by query, the type of what signed requests say is there. */
  private readonly named = new Map<string, Map<string, string>>();
  /** By address and query, what the fetches over HTTPS showed. */
  private readonly hits = new Map<string, Place>();
  private readonly misses = new Map<string, Miss[]>();
  /** Each as an origin and a key whose valid signature it served. */
  readonly trusted = new Set<string>();
  /** The requests whose keys may yet come. */
  readonly waiting = new Set<string>();
  /** By their Signature header. */
  private readonly redirected = new Map<string | undefined, Target>();

  observe(exchange: Exchange): void {
    const { method, origin, path, query, headers, reply } = exchange;
    const isLikely = mayFetchKeys(exchange);
    if (isLikely && reply?.status === 200) this.learn(addressIn(exchange), parseJsonBody(reply.body)?.value);
    // Any other unsigned request is here because --origin names its host.
    const isFetch = isLikely || (method === "GET" && !isSigned(exchange));
    if (reply && isFetch && origin.startsWith("https:")) this.noteHttps(exchange, reply);
    for (const [source] of agentsIn(headers).map(sourcesOf)) if (source) this.name(source);
    if (reply?.headers.has("location") && !this.redirected.has(headers.get("signature")))
      this.redirected.set(headers.get("signature"), { origin, path, query });
  }

  /** An outage, a refusal or some other page shows nothing. */
  private noteHttps(exchange: Exchange, { status, headers, body }: Reply): void {
    const [{ at, start }, target] = [exchange, targetIn(exchange)];
    const isLost = status === 200 && body.state === "damaged";
    const hasKeyType = /json|signatures-directory/i.test(headers.get("content-type") ?? "");
    if (status === 304 || showsKeys(exchange) || (isLost && hasKeyType)) this.hits.set(target, at);
    const isDowngrade = headers.get("location")?.startsWith("http:");
    // Keys may be published just after a 404, so it says nothing of what follows.
    const miss = { at, from: start - SKEW * 1000, to: isDowngrade ? start + SKEW * 1000 : start };
    if (isDowngrade || status === 404 || status === 410) append(this.misses, target, miss);
  }

  overHttps(exchange: Exchange): Directory["overHttps"] {
    const [{ start }, target] = [exchange, targetIn(exchange)];
    const hit = this.hits.get(target);
    const at = hit ?? this.misses.get(target)?.find(({ from, to }) => from <= start && start <= to)?.at;
    return at && shownBy(!!hit, { at });
  }

  private name({ type, url }: Source): void {
    // A verifier ignores a member of any other type.
    if (["directory", "jwks_uri", "cimd"].includes(type))
      getOrCreate(this.named, addressOf(url), () => new Map<string, string>()).set(url.search, type);
  }

  /** A client's metadata may come before or after the request that names it, so this waits for the end. */
  nameLinks(): void {
    for (const [address, links] of this.links)
      if ([...(this.named.get(address)?.values() ?? [])].includes("cimd"))
        for (const link of links) this.name({ type: "jwks_uri", url: new URL(link) });
  }

  /** A query is no part of an agent's identifier, and may be masked. But under another one, a failure is not the agent's. */
  typeOf(exchange: Exchange): string | undefined {
    const types = this.named.get(addressIn(exchange));
    return types?.get(exchange.query) ?? (showsKeys(exchange) ? types?.values().next().value : undefined);
  }

  hasKeyOf({ agents, parameters: { keyid } }: Signature): boolean {
    return this.of(agents, keyid).some(({ thumbprint }) => thumbprint === keyid);
  }

  examine(signature: Signature, exchange: Exchange): Verdict {
    const [request, { keyid }] = [{ ...exchange, reply: undefined }, signature.parameters];
    const earlier = this.redirected.get(request.headers.get("signature"));
    const own = examine(signature, request, this.of(signature.agents, keyid), earlier);
    // Another origin's key cannot vouch for a signature. It can refute one, since a thumbprint names one key.
    const foreign = own.key ? own : examine(signature, request, this.of([], keyid), earlier);
    return foreign.diagnose ? foreign : own;
  }
}

type Audit = Context<Key[], Knowledge>;

const isDirectory = (exchange: Exchange): boolean => exchange.method === "GET" && isWellKnown(exchange);
const isSigned = ({ headers }: Exchange): boolean =>
  headers.has("signature-agent") ||
  /web-bot-auth|"signature-agent"/.test(headers.get("signature-input") ?? "");
const labelOf = (each: Exchange): string =>
  isSigned(each) && !isDirectory(each) ? "signed request" : "key directory";

function showsKeys({ reply }: Exchange): boolean {
  const text = reply?.status === 200 ? reply.body.text : "";
  const has = (name: string): boolean => text.includes(`"${name}"`);
  const isCard = has("client_id") && has("jwks_uri");
  return /^\s*[[{]/.test(text) && (has("kty") || isCard || /^\s*\{\s*"keys"/.test(text));
}

/** A key set or a client's metadata may be under any path, and must be told before the request that names it is known. */
function mayFetchKeys(exchange: Exchange): boolean {
  const { method, path, headers, reply } = exchange;
  const hints = [path, headers.get("accept"), reply?.headers.get("content-type")];
  const isHinted = hints.some((each) =>
    /jwk|http-message-signatures-directory|\/keys(\.json)?$/.test(each ?? ""),
  );
  return method === "GET" && (isHinted || showsKeys(exchange));
}

function callerOf({ agents, parameters: { keyid } }: Signature): string | undefined {
  const thumbprint = typeof keyid === "string" && THUMBPRINT.test(keyid) ? keyid : undefined;
  return URL.parse(urlsOf(agents)[0] ?? "")?.host || thumbprint;
}

/** A sanitiser drops these headers, and an origin refuses a stale login whatever the signature. */
function mayBeForLogin({ lines }: Verdict, { reply }: Exchange): boolean {
  const lacksLogin = "problem" in lines && ["authorization", "cookie"].includes(lines.part ?? "");
  return lacksLogin || /^(bearer|basic)\b/i.test(reply?.headers.get("www-authenticate") ?? "");
}

/** A gateway may drop a header or a prefix and add no trace. Behind it there is seldom TLS, and its log has a form of its own. */
function mayBePastGateway(exchange: Exchange): boolean {
  const isLogged = exchange.habits.some((each) => each === "reshaped-headers" || each === "forwarded-url");
  return isLogged || exchange.origin.startsWith("http:") || showsProxy(exchange);
}

function judgeRequest(exchange: Exchange, own: readonly Signature[], audit: Audit): void {
  const { at, origin, headers, reply } = exchange;
  const isAccepted = reply !== undefined && reply.status < 400;
  const request = { ...exchange, kind: "request", own, all: signaturesIn(headers) };
  audit.noteSubstance("attempted", at);
  audit.judge(eachRequest, request);
  for (const signature of own) {
    const verdict = audit.state.examine(signature, exchange);
    const pair = `${origin} ${verdict.key?.thumbprint}`;
    // Origins turn bots away for many reasons. A refusal bears a flaw out only from one that takes this key otherwise.
    const isRefused =
      [400, 401, 403].includes(reply?.status ?? 0) &&
      audit.state.trusted.has(pair) &&
      !mayBePastGateway(exchange) &&
      !mayBeForLogin(verdict, exchange);
    const handling = isAccepted ? "accepted" : isRefused ? "refused" : "unclear";
    // Anyone can copy a bot's URL and keyid. So a signature that its key disowns is nobody's.
    const isDisowned = verdict.diagnose && !verdict.cause;
    const namesAgentsKey = signature.agents.length > 0 && audit.state.hasKeyOf(signature);
    const signed = { ...request, ...signature, ...verdict, handling, namesAgentsKey } as const;
    const caller = isDisowned || suspectsOf(signed).length > 0 ? undefined : callerOf(signature);
    audit.judge(eachSignature, { ...signed, caller });
    if (weighed(signatureVerifies(signed), signed) === MASKED) audit.noteHabit("masked-header", at);
    // The origin owes a signer nothing, so its answer adds nothing to a signature that verifies.
    if (verdict.valid) audit.noteSubstance("accepted", at);
    if (verdict.valid && isAccepted) audit.state.trusted.add(pair);
  }
}

/** Only what a signed request names, or a well-known path that serves keys. Anything else may take no part. */
function judgeDirectory(exchange: Exchange, audit: Audit): void {
  if (exchange.method !== "GET" || !exchange.reply) return;
  const type = audit.state.typeOf(exchange);
  if (!type && !isDirectory(exchange)) return;
  const overHttps = audit.state.overHttps(exchange);
  const directory = { ...directoryOf(exchange, exchange.reply, type === "cimd"), overHttps };
  if (directory.offersKeys) audit.noteSubstance("public-result", exchange.at);
  if (directory.offersKeys || (type && !isAside(directory))) audit.judge(eachDirectory, directory);
}

function sectionsOf(exchange: Exchange, knowledge: Knowledge): Section[] {
  const { headers, reply } = exchange;
  const { proofs = [], keys = [] } = reply && isDirectory(exchange) ? directoryOf(exchange, reply) : {};
  const own = ownSignatures(headers).map((each) => sectionOf(each, knowledge.examine(each, exchange)));
  const unread = isSigned(exchange) && own.length === 0 ? [NO_SIGNATURE] : [];
  return [...own, ...unread, ...proofs.map((each) => sectionOf(each, examine(each, exchange, keys)))];
}

function readSettings({ keys = [], ...rest }: Readonly<Record<string, unknown>>, mistake: Mistake): Key[] {
  for (const name of Object.keys(rest)) throw mistake([name], "is unknown; the only setting is keys");
  if (!Array.isArray(keys)) throw mistake(["keys"], "must be a list of JWKs");
  return keys.flatMap((entry, index) => {
    // No lawful signature is made with a shared secret, so there is nothing to verify with one.
    const key = objectOf(entry).kty === "oct" ? [] : readKey(entry);
    if (key) return key;
    throw mistake(["keys", index], "must be a public JWK: kty with crv and x, or with n and e");
  });
}

export default defineContract({
  name: TAG,
  title: "Web Bot Auth",
  clauses: CLAUSES,
  settings: readSettings,
  start: (keys) => new Knowledge(keys),
  recognise: (exchange, isAtHome) =>
    isSigned(exchange) || mayFetchKeys(exchange) || (isAtHome && exchange.method === "GET"),
  decode(exchange, audit) {
    audit.state.observe(exchange);
    if (!isSigned(exchange)) return;
    const own = ownSignatures(exchange.headers);
    if (own.every((each) => audit.state.hasKeyOf(each))) judgeRequest(exchange, own, audit);
    else audit.state.waiting.add(placeKey(exchange.at));
  },
  finish: (audit) => audit.state.nameLinks(),
  secondLook(exchange, audit) {
    if (audit.state.waiting.has(placeKey(exchange.at)))
      judgeRequest(exchange, ownSignatures(exchange.headers), audit);
    judgeDirectory(exchange, audit);
  },
  outline: (exchange) => ({
    label: `${exchange.method} ${labelOf(exchange)}`,
    caller: ownSignatures(exchange.headers).map(callerOf)[0],
    thread: undefined,
    detail: () => detailOf(exchange),
  }),
  isPublic: (name) => /^(kty|crv|kid|alg|use|nbf|exp)$/.test(name),
  allowList: {
    headers: [/^(signature(-input|-agent)?|content-digest|x-forwarded-(host|port|proto)|x-wireproof-host)$/i],
    replyMembers: [[/^(kty|crv|kid|alg|use|key_ops|x|y|n|e|jwks_uri|client_id)$/, /^/]],
    documents: [new RegExp(`^${WELL_KNOWN}$`)],
    secretMembers: [PRIVATE_MEMBER],
  },
  signedHeaders: (headers) =>
    signaturesIn(headers).flatMap(({ covered }) =>
      covered.map(([name]) => name).filter((name) => typeof name === "string"),
    ),
  inspector(keys) {
    const knowledge = new Knowledge(keys);
    return {
      observe: (item) => void (item.type === "exchange" && knowledge.observe(item)),
      workOut: (item) =>
        item.type === "exchange"
          ? { subject: labelOf(item), sections: sectionsOf(item, knowledge), secrets: [] }
          : { subject: item.kind, sections: [], secrets: [] },
    };
  },
});
