// The steps that a profile's layouts yield.
import { holdsText, membersOf } from "../../../base/members.js";
import type { Step } from "../../../contract.js";
import { fromAnyBase64, toHex } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { MAY_LEAK, readsAsText, UNENCRYPTED } from "../../common/inspect.js";
import type { Context, DigestKind, TranscriptName } from "../constructions/artifacts.js";
import type { Transcripts } from "../constructions/transcripts.js";
import type { TranscriptDiagnoses } from "../diagnosis/transcripts.js";
import { isForm, isMention, parseMention, type Layouts } from "../layout/part.js";
import { typeOf } from "../layout/vocabulary.js";
import type { Directory } from "../signatures/directory.js";
import type { ReportedDigest } from "../wire/reports.js";
import { idOf } from "../wire/shapes.js";

const TIME = /^[\dTZ :.+-]{0,40}$/i;
const ORIGIN = /^https?:\/\/[\w.:[\]-]+\/?$/;
const LABEL = /^(agent-plaza[\w./-]{0,16}|(x25519|ed25519|libsodium)[\w+./-]{0,56}|OKP)$/i;

function isPlain(name: string, value: string): boolean {
  const type = name === "x" ? "base64url" : typeOf(name);
  if (type === "uuid") return idOf(value) !== undefined;
  if (type === "time") return TIME.test(value);
  if (type !== "base64url") return (name === "origin" ? ORIGIN : LABEL).test(value);
  const bytes = fromAnyBase64(value);
  return bytes !== undefined && !readsAsText(bytes);
}

/** Why a transcript that draws on this context may be private. Undefined when each value has the contract's form. */
function contextLeak(context: Context): string | undefined {
  const odd = membersOf({ name: "", value: context })
    .filter(holdsText)
    .find(({ name, value }) => !isPlain(name, value));
  return odd && (odd.name === "ciphertext" && fromAnyBase64(odd.value) ? UNENCRYPTED : MAY_LEAK);
}

export interface Tools {
  readonly crypto: Primitives;
  readonly transcripts: Transcripts;
  readonly diagnoses: TranscriptDiagnoses;
  readonly directory: Directory;
}

export const ADD_CAPTURE = "add a capture or file that holds it, after INPUT";

const DIGEST_NAMES: Readonly<Record<DigestKind, readonly [transcript: string, digest: string]>> = {
  fingerprint: ["fingerprint-transcript", "fingerprint"],
  offer_digest: ["offer-digest-transcript", "offer-digest"],
  envelope_header: ["header", "header-hash"],
  envelope_digest: ["envelope-digest-transcript", "envelope-digest"],
};

function lacking({ transcripts }: Tools, name: TranscriptName, context: Context): string {
  if (!transcripts.has(name))
    return `the deployment's ${name} layout: --profile FILE, from wireproof profile learn --sdk ZIP`;
  const { signer, peer, offer, envelope, acknowledgement } = context;
  const absent = [
    ...(signer ? [] : [name === "fingerprint" ? "that bundle" : "the signer's bundle"]),
    ...(acknowledgement && !envelope ? ["the envelope"] : []),
    ...(peer || name === "fingerprint" || name === "key_proof" ? [] : ["the peer's bundle"]),
    ...(offer || name === "fingerprint" || name === "key_proof" ? [] : ["the channel's offer"]),
  ];
  return absent.length > 0
    ? `${absent.join(" or ")}: ${ADD_CAPTURE}`
    : "values in the form that the layout reads";
}

/** For a layout of one field a line, the fields' names. */
function lineNames(layouts: Layouts, name: string): string[] {
  const layout = layouts[name];
  if (layout === undefined || !isForm(layout) || layout.join !== "\n") return [];
  return (layout.parts ?? []).flatMap((part) => {
    const mention = isMention(part) ? parseMention(part) : undefined;
    if (!mention) return typeof part === "string" ? part.split("\n").map(() => "a label") : "";
    const inner = mention.steps.length === 0 ? lineNames(layouts, mention.name) : [];
    return inner.length > 0 ? inner : mention.name;
  });
}

export function renderedStep(
  tools: Tools,
  layout: TranscriptName,
  context: Context,
): Omit<Step, "name" | "about"> {
  const bytes = tools.transcripts.render(layout, context);
  return {
    bytes,
    isText: bytes?.every((byte) => byte >= 0x20 || byte === 0x0a) ?? false,
    lines: lineNames(tools.transcripts.layouts, layout),
    explain: (mine) => tools.diagnoses.transcript(layout, context, mine),
    secret: contextLeak(context),
    missing: bytes ? undefined : lacking(tools, layout, context),
  };
}

export function digestSteps(tools: Tools, kind: DigestKind, context: Context, prefix = ""): Step[] {
  const [transcript, digest] = DIGEST_NAMES[kind];
  const rendered = renderedStep(tools, kind, context);
  const hashed = { name: prefix + digest, about: `SHA-256 of the ${kind} layout` };
  if (!rendered.bytes) return [{ ...hashed, missing: rendered.missing }];
  return [
    { name: prefix + transcript, about: `the profile's ${kind} layout`, ...rendered },
    {
      ...hashed,
      about: "its SHA-256",
      bytes: tools.crypto.sha256(rendered.bytes),
      explain: (mine) => tools.diagnoses.digest(kind, context, mine),
    },
  ];
}

export function reportedStep(tools: Tools, { kind, id, hex }: ReportedDigest): Step {
  const { crypto, transcripts, directory } = tools;
  const contexts = directory.contextsOfDigest(kind, id);
  const digests = contexts
    .flatMap((context) => transcripts.everyReading(kind, context))
    .map((bytes) => crypto.sha256(bytes));
  const same = digests.find((digest) => toHex(digest) === hex);
  const bytes = same ?? digests[0];
  const named = { name: `reported-${DIGEST_NAMES[kind][1]}`, about: `SHA-256 of the ${kind} layout` };
  if (bytes)
    return {
      ...named,
      bytes,
      check: {
        holds: !!same,
        says: `the reply gives ${same ? "the same" : "another"} value`,
        cause: same ? undefined : tools.diagnoses.digest(kind, contexts[0]!, Buffer.from(hex ?? "", "hex")),
      },
    };
  const isUnseen = contexts.length === 0 && transcripts.has(kind);
  return {
    ...named,
    missing: isUnseen ? `what it is a digest of: ${ADD_CAPTURE}` : lacking(tools, kind, contexts[0] ?? {}),
  };
}
