// Reads the signatures of a message from its headers.
import { unescape } from "node:querystring";
import * as sf from "structured-headers";
import { attempt } from "../../verifier/base/errors.js";
import { isMasked, type HeaderMap } from "../../verifier/contract.js";
import { serialise } from "./base.js";

export const TAG = "web-bot-auth";
/** More than servers take by default. It bounds the work that one message can ask for. */
export const LONGEST_HEADER = 16_384;
/** What loggers put for a path's parameter. */
const TEMPLATE = /\/(\{\w+\}|:[a-z_]+|<\w+>)([/?]|$)/i;

/** `text` is as it was sent, without the label. `value` is undefined if it is malformed. */
export interface Member {
  readonly label: string;
  readonly text: string;
  readonly value: sf.Item | sf.InnerList | undefined;
}

export interface Signature {
  readonly label: string;
  /** Its member of Signature-Input as it was sent, and as the base must end. */
  readonly written: string;
  readonly last: string;
  readonly covered: readonly sf.Item[];
  readonly parameters: Readonly<Record<string, unknown>>;
  /** Its member of Signature, and the bytes if that is well formed. */
  readonly output: Member | undefined;
  readonly bytes: Buffer | undefined;
  /** Its members of Signature-Agent. */
  readonly agents: readonly Member[];
}

/** Each member is parsed alone, so that another protocol's malformed one spoils none of ours. */
export function membersOf(header = ""): Member[] {
  const texts = header.slice(0, LONGEST_HEADER).match(/(?:"(?:[^"\\]|\\.)*"?|[^,"])+/g) ?? [];
  return [...new Set(texts.map((each) => each.replace(/\r?\n[ \t]+/g, " ").trim()))].map((whole) => {
    const label = whole.split("=", 1)[0] as string;
    const value = attempt(() => sf.parseDictionary(whole).get(label));
    return { label, text: whole.slice(label.length + 1), value };
  });
}

export function bytesIn(member: Member | undefined): Buffer | undefined {
  return member?.value?.[0] instanceof ArrayBuffer ? Buffer.from(member.value[0]) : undefined;
}

/** The members of Signature-Agent. The older form, a bare string, has no label. */
export function agentsIn(headers: HeaderMap): Member[] {
  const text = headers.get("signature-agent")?.trim();
  return text?.startsWith('"')
    ? [{ label: "", text, value: attempt(() => sf.parseItem(text)) }]
    : membersOf(text);
}

export function urlsOf(agents: readonly Member[]): string[] {
  return agents.flatMap(({ value }) => (typeof value?.[0] === "string" ? value[0] : []));
}

/** The keys by which it covers a header's members, with undefined for the whole header. */
export function coverageOf({ covered }: Pick<Signature, "covered">, header = "signature-agent"): unknown[] {
  return covered.filter(([name]) => name === header).map(([, parameters]) => parameters.get("key"));
}

export function signaturesIn(headers: HeaderMap): Signature[] {
  const [outputs, sent] = [membersOf(headers.get("signature")), agentsIn(headers)];
  return membersOf(headers.get("signature-input")).flatMap(({ label, text: written, value }) => {
    if (!value || !sf.isInnerList(value)) return [];
    const [covered, parameters] = [value[0], Object.fromEntries(value[1])];
    // The parser cannot tell 1.0 from 1.
    const last = /=-?\d+\.0(;|$)/.test(written) ? written : serialise(value);
    const output = outputs.findLast((each) => each.label === label);
    // A proxy may relabel a signature, so the key that it covers says which member is its own.
    const keys = coverageOf({ covered });
    const named = sent.filter((each) => keys.includes(undefined) || keys.includes(each.label));
    const own = named.filter((each) => each.label === label);
    const agents = own.length > 0 ? own : named;
    return { label, written, last, covered, parameters, output, bytes: bytesIn(output), agents };
  });
}

/** Under another tag or none, only a member of Signature-Agent that is its own suggests that it was meant as one of ours. */
export function ownSignatures(headers: HeaderMap): Signature[] {
  const all = signaturesIn(headers);
  const tagged = all.filter(({ parameters }) => String(parameters.tag) === TAG);
  const claimed = new Set(tagged.flatMap((each) => coverageOf(each)));
  const labels = agentsIn(headers).map(({ label }) => label);
  return all.filter(
    (each) =>
      tagged.includes(each) ||
      (labels.includes(each.label) && !claimed.has(each.label)) ||
      coverageOf(each).some((key) => key === each.label || !claimed.has(key)),
  );
}

/** All but those that it covers, which came first. Order and times prove nothing, and a proxy may hold the same key. */
export function otherSigners(signature: Signature, all: readonly Signature[]): Signature[] {
  const earlier = ["signature", "signature-input"].flatMap((header) => coverageOf(signature, header));
  return all.filter(({ label, bytes }) => bytes && label !== signature.label && !earlier.includes(label));
}

export function masksIn(text = ""): string[] {
  const plain = unescape(text.slice(0, LONGEST_HEADER));
  const parts = [plain, ...plain.split(/[":;,/?&=]/)];
  return [TEMPLATE.exec(plain)?.[0] ?? [], parts.map((part) => part.trim()).filter(isMasked)].flat();
}

export const holdsMask = (text?: string): boolean => masksIn(text).length > 0;
