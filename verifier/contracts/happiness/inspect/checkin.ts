import type { JsonObject } from "../../../base/members.js";
import type { Check, Step } from "../../../contract.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { explainBytes } from "../../../crypto/choices.js";
import { utf8 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import {
  AAD_LINES,
  checkinAad,
  KEY_INFO,
  keySalt,
  openCheckin,
  SALT_LABEL,
} from "../constructions/checkin-cipher.js";
import { PROJECTIONS } from "../constructions/projection.js";
import { diagnoseDigest } from "../diagnosis/digest.js";
import { diagnoseSeal, sealing } from "../diagnosis/seal.js";
import type { CallerKey, Keyring } from "../keyring.js";
import type { Call } from "../wire/call.js";
import {
  BYTE_MEMBERS,
  ENVELOPE_MEMBERS,
  sealedOf,
  type SentEnvelope,
  type WireEnvelope,
} from "../wire/envelope.js";
import type { ServedRecord } from "../wire/record.js";
import { envelopeLeak, memberLeak } from "./leaks.js";

const NO_ADDRESS = "the caller's address, which comes from x-agent-pub or from its key: --keys FILE";
const NO_KEY = "the caller's seed or check-in key: --keys FILE";
const NO_ID = "an id that is a string";
const NO_BYTES = `${BYTE_MEMBERS.join(", ")} in base64url`;

function digestSteps(
  crypto: Primitives,
  envelope: JsonObject,
  check: Check | undefined,
  secret?: string,
): Step[] {
  const text = tryCanonicalJson(envelope);
  const bytes = text === undefined ? undefined : utf8(text);
  const missing = bytes ? undefined : "numbers that are finite";
  return [
    {
      name: "canonical-envelope",
      about: "the envelope as canonical JSON",
      bytes,
      isText: true,
      secret: envelopeLeak(envelope) ?? secret,
      missing,
    },
    { name: "envelope-digest", about: "its SHA-256", bytes: bytes && crypto.sha256(bytes), check, missing },
  ];
}

/** A bare envelope names no caller: it is whoever's key opens it, or the only one given. */
function keyFor(crypto: Primitives, envelope: WireEnvelope, keyring: Keyring): CallerKey | undefined {
  const [keys, sealed, id = ""] = [[...keyring.values()], sealedOf(envelope), envelope.id];
  if (keys.length === 1) return keys[0];
  return sealed && keys.find(({ key, address }) => openCheckin(crypto, key, address, id, sealed));
}

function cipherSteps(
  crypto: Primitives,
  envelope: WireEnvelope,
  owner: string | undefined,
  keyring: Keyring,
): Step[] {
  const held = owner === undefined ? keyFor(crypto, envelope, keyring) : keyring.get(owner);
  const address = owner ?? held?.address;
  const { id, member } = envelope;
  const sealed = sealedOf(envelope);
  const ready = held && sealed && id !== undefined ? { ...held, id, sealed } : undefined;
  const plaintext = ready && openCheckin(crypto, ready.key, ready.address, ready.id, ready.sealed);
  const check: Check | undefined = ready && {
    holds: plaintext !== undefined,
    says: `the envelope ${plaintext ? "opens" : "does not open"}`,
    cause: plaintext ? undefined : diagnoseSeal(ready),
  };
  const noId = id === undefined ? NO_ID : undefined;
  const steps = sealing(held ?? { address: address ?? "" }, id);
  const decoded = (name: "nonce" | "ciphertext" | "tag"): Step => ({
    name,
    about: `${name}_b64url, decoded`,
    bytes: sealed?.[name],
    secret: memberLeak(`${name}_b64url`, member.value[`${name}_b64url`]),
    missing: sealed ? undefined : NO_BYTES,
  });
  return [
    {
      name: "salt",
      explain: explainBytes(steps.salt),
      about: `SHA-256 of ${SALT_LABEL}, a line feed and the address`,
      ...(address === undefined ? { missing: NO_ADDRESS } : { bytes: keySalt(crypto, address) }),
    },
    {
      name: "key",
      explain: explainBytes(steps.key),
      about: `HKDF-SHA256 of the seed, salt and "${KEY_INFO}"`,
      ...(held ? { bytes: held.key, secret: "it decrypts the caller's check-ins" } : { missing: NO_KEY }),
    },
    {
      name: "aad",
      explain: explainBytes(steps.aad),
      about: "the marker, address and id that AES-GCM authenticates",
      ...(address === undefined || id === undefined
        ? { missing: noId ?? NO_ADDRESS }
        : { bytes: checkinAad(address, id) }),
      isText: true,
      lines: AAD_LINES,
      secret: memberLeak("id", id),
      wasUsed:
        held &&
        sealed &&
        ((aad) => !!crypto.aesGcmOpen(held.key, sealed.nonce, sealed.ciphertext, sealed.tag, aad)),
    },
    ...(["nonce", "ciphertext", "tag"] as const).map(decoded),
    {
      name: "plaintext",
      about: "the ciphertext, opened with AES-256-GCM",
      bytes: plaintext,
      isText: true,
      secret: "it is the private check-in",
      check,
      missing: ready ? undefined : held ? (noId ?? NO_BYTES) : NO_KEY,
    },
  ];
}

function digestCheck(holds: boolean, cause?: string): Check {
  return { holds, says: `the record gives ${holds ? "the same" : "another"} digest`, cause };
}

export function sentSteps(
  { reader: { crypto }, records, request, caller }: Call,
  sent: SentEnvelope,
  keyring: Keyring,
): Step[] {
  const envelope = sent.member.value;
  const served =
    records.find(({ content }) => content === sent.content)?.digests.map(({ value }) => value) ?? [];
  const [digestHex] = served;
  const check =
    digestHex === undefined
      ? undefined
      : served.includes(sent.digest ?? "")
        ? digestCheck(true)
        : digestCheck(false, diagnoseDigest({ envelope, sentText: request.text, digestHex }));
  return [...cipherSteps(crypto, sent, caller, keyring), ...digestSteps(crypto, envelope, check)];
}

/** A record hides its projection, so each lawful one is tried against its digest. */
export function recordSteps(
  { reader: { crypto }, caller }: Call,
  record: ServedRecord,
  keyring: Keyring,
): Step[] {
  const own = Object.entries(record.member.value).filter(([name]) => ENVELOPE_MEMBERS.has(name));
  const served = {
    ...(record.id !== undefined && { id: record.id }),
    projection: null,
    ...Object.fromEntries(own),
  };
  const fitting = [served, ...PROJECTIONS.map((projection) => ({ ...served, projection }))].find(
    (envelope) => {
      const digest = crypto.sha256Hex(tryCanonicalJson(envelope) ?? "");
      return record.digests.some(({ value }) => value === digest);
    },
  );
  const check = record.digests.length > 0 ? digestCheck(fitting !== undefined) : undefined;
  const secret =
    fitting && fitting !== served ? "it holds the projection that the record redacts" : undefined;
  return [
    ...cipherSteps(crypto, record, record.owner?.value ?? caller, keyring),
    ...digestSteps(crypto, fitting ?? served, check, secret),
  ];
}
