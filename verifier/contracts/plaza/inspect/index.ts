import { pointerTo } from "../../../base/members.js";
import { capitalised } from "../../../base/words.js";
import type { Derivation, Inspector, Section, Step, Subject } from "../../../contract.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { SignedKind } from "../constructions/artifacts.js";
import { Transcripts } from "../constructions/transcripts.js";
import { TranscriptDiagnoses } from "../diagnosis/transcripts.js";
import { Unsealer } from "../seals/unsealer.js";
import type { PlazaSettings } from "../settings.js";
import { Directory } from "../signatures/directory.js";
import { SignedFinder, type Signed } from "../signatures/signed.js";
import { callOf, type Call } from "../wire/call.js";
import { callOfDocument, WIRE_KINDS } from "../wire/documents.js";
import { isOperation } from "../wire/operations.js";
import { reportedStep, type Tools } from "./layouts.js";
import { sealSteps } from "./seal.js";
import { transcriptSteps } from "./transcripts.js";

const SIGNED_BY_OPERATION = new Map<string | undefined, SignedKind>([
  ["private_key_publish", "key_proof"],
  ["private_channel_offer", "offer"],
  ["private_channel_accept", "acceptance"],
  ["private_send", "envelope"],
  ["private_ack", "acknowledgement"],
]);

/** Unlike an audit, it takes a misspelled signature too: that may be why the request was refused. */
function find(call: Call, directory: Directory): Signed[] {
  const isText = (value: unknown): value is string => typeof value === "string";
  return new SignedFinder(directory, (envelope) => ({ envelope }), isText).find(call);
}

/** An empty directory takes every artifact for new. A reported acceptance shows only beside its offer. */
function signedIn(call: Call, directory: Directory): Signed[] {
  const reported = find(call, directory).filter(({ source }) => source === "report");
  return [...find(call, new Directory()), ...reported];
}

function titleOf({ kind, source, pointer }: Signed): string {
  const noun = kind === "key_proof" ? "Bundle" : capitalised(kind);
  return source === "request" ? `${noun} sent` : `${noun} at ${pointer}`;
}

function unreadSteps({ operation, request }: Call, signed: readonly Signed[]): Step[] {
  const kind = SIGNED_BY_OPERATION.get(operation);
  if (!kind || signed.some(({ source }) => source === "request")) return [];
  const missing = request.root
    ? "each of the contract's members, with its type; wireproof audit names the one at fault"
    : "the whole request body";
  return [{ name: "transcript", about: `the ${kind} layout, which is signed`, missing }];
}

function sectionsOf(tools: Tools, call: Call, unsealer: Unsealer): Section[] {
  const signed = signedIn(call, tools.directory);
  return [
    { title: "Request", steps: unreadSteps(call, signed) },
    ...signed.map((each) => ({
      title: titleOf(each),
      steps: [
        ...transcriptSteps(tools, each),
        ...(each.kind === "envelope" ? sealSteps(tools, each, unsealer) : []),
      ],
    })),
    // Without its layout, a digest would only repeat that the profile is missing.
    ...call.digests
      .filter(({ kind, hex }) => hex !== undefined && (signed.length === 0 || tools.transcripts.has(kind)))
      .map((digest) => ({
        title: `Digest at ${pointerTo(digest.member)}`,
        steps: [reportedStep(tools, digest)],
      })),
  ];
}

export function inspector(crypto: Primitives, { keys, profile }: PlazaSettings): Inspector {
  const transcripts = new Transcripts(crypto, profile);
  const tools = {
    crypto,
    transcripts,
    diagnoses: new TranscriptDiagnoses(transcripts),
    directory: new Directory(),
  };
  const unsealer = new Unsealer(crypto, keys.x25519);

  function read(subject: Subject): Call | undefined {
    if (subject.type === "exchange") return callOf(subject, profile);
    return WIRE_KINDS.includes(subject.kind) ? callOfDocument(subject, subject.kind, profile) : undefined;
  }

  return {
    observe(item): void {
      const call = read(item);
      if (call) find(call, tools.directory);
    },
    workOut(subject): Derivation {
      const call = read(subject);
      const operation =
        call?.operation !== undefined && isOperation(call.operation) ? call.operation : "request";
      const sections = call ? sectionsOf(tools, call, unsealer) : [];
      const secrets = sections.flatMap(({ steps }) =>
        steps.flatMap(({ name, bytes }) => (bytes && /^(shared-secret|box-key)$/.test(name) ? [bytes] : [])),
      );
      return { subject: subject.type === "document" ? subject.kind : operation, sections, secrets };
    },
  };
}
