import { createPublicKey } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { validate as isReport, type Report } from "../../../reports/report.schema.js";
import { validate as isStatement, type Gate, type Statement } from "../../../reports/statement.schema.js";
import { toJson } from "../../base/inert.js";
import { isObject } from "../../base/members.js";
import { parseJson, utf8 } from "../../crypto/encodings.js";
import { requireJsonLimits } from "../../formats/files/json-file.js";
import { inputError } from "../../formats/input-error.js";
import { validate as isEnvelope } from "./dsse-envelope.schema.js";
import { open, seal } from "./dsse.js";
import { fingerprintOf, type SigningKey } from "./keys.js";

export { fingerprintOf, generateSigningKey, parsePrivateKey, parsePublicKey } from "./keys.js";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";
/** One of these survives any single edit, and a file that is cut short keeps the first. */
const ENVELOPE_MARK = /"payloadType"|"application\/vnd\.in-toto\+json"/;

export interface Attestation {
  readonly issued: Date;
  readonly report: Report;
  readonly gate: Gate;
}

/** To the second, which is all that SOURCE_DATE_EPOCH can express. */
export function formatIssued(issued: Date): string {
  return issued.toISOString().replace(/\.\d+Z$/, "Z");
}

/** Each is named as its input is, with the same folder. */
function attachmentsOf({
  name,
  attachments = [],
}: Report["inputs"][number]): { name: string; sha256: string }[] {
  const folder = name.slice(0, Math.max(name.lastIndexOf("/"), name.lastIndexOf("\\")) + 1);
  return attachments.map((each) => ({ ...each, name: folder + each.name }));
}

function subjectsOf({ inputs }: Report): Statement["subject"] {
  return inputs
    .flatMap((input) => [input, ...attachmentsOf(input)])
    .map(({ name, sha256 }) => ({ name, digest: { sha256 } }));
}

/** The text of report.dsse.json. */
export function signReport({ issued, report, gate }: Attestation, key: SigningKey): string {
  const statement: Statement = {
    _type: "https://in-toto.io/Statement/v1",
    subject: subjectsOf(report),
    predicateType: "urn:wireproof:audit:1",
    predicate: { issued: formatIssued(issued), report: { ...report }, gate },
  };
  return toJson(seal(PAYLOAD_TYPE, utf8(JSON.stringify(statement)), key));
}

/** The text of report.sigstore.json: the same envelope, in the Sigstore bundle that cosign prefers. */
export function bundleOf(envelope: string, signer: SigningKey): string {
  const hint = Buffer.from(fingerprintOf({ ...signer, key: createPublicKey(signer.key) }), "hex").toString(
    "base64",
  );
  return toJson({
    mediaType: "application/vnd.dev.sigstore.bundle.v0.3+json",
    verificationMaterial: { publicKey: { hint } },
    dsseEnvelope: JSON.parse(envelope) as unknown,
  });
}

/** The rest of a bundle is not signed, and the key to trust is the one that the user gives. */
export function envelopeIn(file: unknown): unknown {
  return isObject(file) && "dsseEnvelope" in file ? file.dsseEnvelope : file;
}

function parseWithinLimits(where: string, text: string): unknown {
  requireJsonLimits(where, text);
  return parseJson(text);
}

/**
 * What the key signed, or undefined if the signature is not this key's over these bytes. An edit that
 * breaks the envelope itself gets the same answer: only a file of another kind is an error.
 */
export function openReport(text: string, where: string, key: SigningKey): Attestation | undefined {
  const envelope = envelopeIn(parseWithinLimits(where, text));
  if (isReport(envelope))
    throw inputError(where, "this report is unsigned: give report.dsse.json, which audit --sign writes");
  if (!isEnvelope(envelope)) {
    if (ENVELOPE_MARK.test(text)) return undefined;
    throw inputError(where, text.trim() ? "not a signed report, which audit --sign writes" : "is empty");
  }
  const payload = open(envelope, key);
  if (!payload) return undefined;

  const statement =
    envelope.payloadType === PAYLOAD_TYPE
      ? parseWithinLimits(where, new TextDecoder().decode(payload))
      : undefined;
  if (!isStatement(statement) || !isReport(statement.predicate.report)) {
    throw inputError(
      where,
      "the key signed this, but it is not a report that this version of wireproof can read",
    );
  }
  const { issued, report, gate } = statement.predicate;
  // Other tools match files with the subjects, and people read the report.
  if (!isDeepStrictEqual(statement.subject, subjectsOf(report)))
    throw inputError(where, "the key signed this, but its subjects are not the inputs that its report names");
  return { issued: new Date(issued), report, gate };
}

/** The report inside a signed one, for a use that needs no trust in its signer. */
export function unverifiedReportIn(file: unknown, where: string): unknown {
  const envelope = envelopeIn(file);
  const statement =
    isEnvelope(envelope) && parseWithinLimits(where, Buffer.from(envelope.payload, "base64").toString());
  return isStatement(statement) ? statement.predicate.report : undefined;
}
