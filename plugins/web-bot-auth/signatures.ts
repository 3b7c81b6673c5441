// Reads the signatures of a message, and verifies each one by itself.
import { unescape } from "node:querystring";
import * as sf from "structured-headers";
import { isMasked, type Exchange, type HeaderMap } from "../../verifier/contract.js";
import { authorityOf, basesOf, linesOf, serialise, type Line, type Message, type Obstacle } from "./base.js";
import { causeOf, type Cause, type Failure } from "./causes.js";
import { attempt, verifies, type Key } from "./keys.js";

export const TAG = "web-bot-auth";
/** More than servers take by default. It bounds the work that one message can ask for. */
export const LONGEST_HEADER = 16_384;
const MOST_KEYS_TRIED = 16;

export interface Member {
  readonly label: string;
  /** As it was sent, without the label. */
  readonly text: string;
  /** Undefined if it is malformed. */
  readonly value: sf.Item | sf.InnerList | undefined;
}

export interface Signature {
  readonly label: string;
  readonly written: string;
  readonly covered: readonly sf.Item[];
  readonly parameters: sf.Parameters;
  /** Its member of the Signature header. */
  readonly output: Member | undefined;
}

export interface Verdict {
  readonly lines: readonly Line[] | Obstacle;
  readonly key?: Key | undefined;
  /** The origin for which it verifies, and the base. */
  readonly valid?: { readonly origin: string; readonly base: string };
  readonly failure?: Failure;
  readonly cause?: Cause | undefined;
}

/** Each member is parsed alone, so that another protocol's malformed one spoils none of ours. */
export function membersOf(header = ""): Member[] {
  const texts = header.slice(0, LONGEST_HEADER).match(/(?:"(?:[^"\\]|\\.)*"?|[^,"])+/g) ?? [];
  return [...new Set(texts.map((each) => each.replace(/\r?\n[ \t]+/g, " ").trim()))].map((whole) => {
    const label = whole.split("=", 1)[0] as string;
    return {
      label,
      text: whole.slice(label.length + 1),
      value: attempt(() => sf.parseDictionary(whole).get(label)),
    };
  });
}

export function signaturesIn(headers: HeaderMap): Signature[] {
  const outputs = membersOf(headers.get("signature"));
  return membersOf(headers.get("signature-input")).flatMap(({ label, text, value }) => {
    if (!value || !sf.isInnerList(value)) return [];
    const output = outputs.findLast((each) => each.label === label);
    return { label, written: text, covered: value[0], parameters: value[1], output };
  });
}

/** The keys by which it covers a header's members, with undefined for the whole header. */
export function coverageOf({ covered }: Signature, header: string): unknown[] {
  return covered.filter(([name]) => name === header).map(([, parameters]) => parameters.get("key"));
}

/** Under another tag or none, only a covered Signature-Agent suggests that it was meant as one of ours. */
export function ownSignatures(headers: HeaderMap): Signature[] {
  const all = signaturesIn(headers);
  const tagged = all.filter(({ parameters }) => String(parameters.get("tag") as string) === TAG);
  const claimed = new Set(tagged.flatMap((each) => coverageOf(each, "signature-agent")));
  const isMeant = (each: Signature): boolean =>
    coverageOf(each, "signature-agent").some((key) => key === each.label || !claimed.has(key));
  return all.filter((each) => tagged.includes(each) || isMeant(each));
}

/** The members of Signature-Agent. The older form, a bare string, has no label. */
export function agentsIn(headers: HeaderMap): Member[] {
  const text = headers.get("signature-agent")?.trim();
  return text?.startsWith('"')
    ? [{ label: "", text, value: attempt(() => sf.parseItem(text)) }]
    : membersOf(text);
}

/** A proxy may relabel a signature, so the key that it covers says which member is its own. */
export function agentsOf(signature: Signature, headers: HeaderMap): Member[] {
  const keys = coverageOf(signature, "signature-agent");
  const covered = agentsIn(headers).filter(({ label }) => keys.includes(undefined) || keys.includes(label));
  const own = covered.filter(({ label }) => label === signature.label);
  return own.length > 0 ? own : covered;
}

export function urlsOf(agents: readonly Member[]): string[] {
  return agents.flatMap(({ value }) => (typeof value?.[0] === "string" ? value[0] : []));
}

export function holdsMask(text = ""): boolean {
  const plain = unescape(text.slice(0, LONGEST_HEADER));
  return [plain, ...plain.split(/[":;,/?&=]/)].some((part) => isMasked(part.trim()));
}

/** The recorded origin, and those that a gateway in front of the recorder may have been asked for. */
function originsOf({ origin, headers }: Exchange): string[] {
  const forwarded = /(?:^|;)\s*host="?([^;,"]+)/i.exec(headers.get("forwarded") ?? "")?.[1];
  const hosts = [
    authorityOf(origin),
    headers.get("host"),
    headers.get("x-forwarded-host")?.split(",")[0],
    forwarded,
  ];
  const all = [origin.split(":")[0], "https"].flatMap((scheme) =>
    hosts.flatMap((host) => (host && attempt(() => new URL(`${scheme}://${host.trim()}`).origin)) || []),
  );
  // The proxy of wireproof record notes the address at which the client reached it.
  const local = attempt(() => new URL(`http://${headers.get("x-wireproof-host") ?? ""}`).origin);
  return [...new Set([origin, ...all, ...(local ? [local] : [])])];
}

interface Surroundings {
  readonly keys: readonly Key[];
  readonly isReply?: boolean;
  readonly earlier?: Failure["earlier"];
}

export function examine(
  signature: Signature,
  exchange: Exchange,
  { keys, isReply, earlier }: Surroundings,
): Verdict {
  const { covered, parameters, written, output } = signature;
  const [keyid, alg] = [parameters.get("keyid"), parameters.get("alg")];
  const hadDoubles = exchange.habits.includes("doubled-headers");
  const message: Message = { ...exchange, hadDoubles, reply: isReply ? exchange.reply : undefined };
  // The parser cannot tell 1.0 from 1.
  const last = /=-?\d+\.0(;|$)/.test(written) ? written : serialise([[...covered], parameters]);
  const lines = linesOf(covered, last, message);
  const named = keys.find(({ thumbprint }) => thumbprint === keyid);
  const key = named ?? keys.find(({ kid }) => kid !== undefined && kid === keyid);
  // Node reads base64url too, so a signature that is only spelt wrongly can still be told from a recorder's damage.
  const digits = /^[:"]?([\w+/=-]*)[:"]?(;|$)/.exec(output?.text ?? "?")?.[1];
  if ("problem" in lines || digits === undefined) return { lines, key };

  const bytes = Buffer.from(digits, "base64");
  const others = keys.filter(({ thumbprint }) => thumbprint !== key?.thumbprint).slice(0, MOST_KEYS_TRIED);
  for (const origin of originsOf(exchange)) {
    const own = origin === message.origin ? lines : linesOf(covered, last, { ...message, origin });
    for (const base of "problem" in own ? [] : basesOf(own)) {
      const signer = (named ? [named] : [key ?? [], others].flat()).find((each) =>
        verifies(each, alg, base, bytes),
      );
      if (signer) return { lines: own, key: signer, valid: { origin, base } };
    }
  }
  if (!key) return { lines };
  const failure = { lines, message, written, bytes, alg, key, otherKeys: others, earlier };
  const cause = causeOf(failure, false);
  // A name may have passed to another key since, and a thumbprint cannot.
  return named || cause ? { lines, key, failure, cause } : { lines };
}
