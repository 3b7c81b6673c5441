import { isUndecided, type Check, type Step } from "../../../contract.js";
import { equalBytes, fromAnyBase64 } from "../../../crypto/encodings.js";
import { X25519_KEY_BYTES } from "../../../crypto/primitives.js";
import { isLowOrder, nonceOf, openBox, SEAL_OVERHEAD_BYTES } from "../../../crypto/sealed-box.js";
import { readsAsText, UNENCRYPTED } from "../../common/inspect.js";
import type { Envelope } from "../constructions/artifacts.js";
import type { Unsealer } from "../seals/unsealer.js";
import type { Signed } from "../signatures/signed.js";
import { ADD_CAPTURE, type Tools } from "./layouts.js";
import { bestReading } from "./transcripts.js";

const NO_KEY = "the recipient's X25519 secret key: --keys FILE";
const OPENS_IT = "it opens this message";

function payloadCheck(tools: Tools, signed: Signed, payload: Uint8Array): Check {
  const binds = tools.transcripts.payloadBindsHeader(payload, bestReading(tools, signed).context);
  if (binds === undefined) return { holds: true, says: "the box opens" };
  return {
    holds: binds,
    says: `the box opens, ${binds ? "and holds" : "but does not hold"} the header hash`,
  };
}

export function sealSteps(tools: Tools, signed: Signed, unsealer: Unsealer): Step[] {
  const { crypto, directory } = tools;
  const envelope = signed.own.envelope as Envelope;
  const box = fromAnyBase64(envelope.ciphertext);
  const first = { name: "ephemeral-key", about: "the start of the sealed box" };
  if (!box || box.length < SEAL_OVERHEAD_BYTES)
    return [{ ...first, missing: `a ciphertext of at least ${SEAL_OVERHEAD_BYTES} bytes, in base64url` }];

  const ephemeral = box.subarray(0, X25519_KEY_BYTES);
  const published = directory.bundles
    .of(envelope.recipient_key_id)
    .flatMap(({ value }) => fromAnyBase64(value.encryption_public_key.x) ?? []);
  const pairs = unsealer.secrets
    .map((secret) => ({ secret, publicKey: crypto.x25519PublicKey(secret) }))
    .filter(({ publicKey }) => published.length === 0 || published.some((key) => equalBytes(key, publicKey)));
  const opener = pairs.find(({ secret, publicKey }) => openBox(crypto, secret, publicKey, box));
  const pair = opener ?? (published.length > 0 ? pairs[0] : undefined);
  const recipient = pair?.publicKey ?? published.at(-1);
  const shared = pair && crypto.x25519(pair.secret, ephemeral);
  const noShared = shared ? undefined : pair ? "an ephemeral key that is not of low order" : NO_KEY;
  const opening = unsealer.open(envelope, directory);
  const outcome: Partial<Step> =
    opening instanceof Uint8Array
      ? { bytes: opening, check: payloadCheck(tools, signed, opening) }
      : isUndecided(opening)
        ? { missing: NO_KEY }
        : { check: { holds: false, says: "the box does not open", cause: opening.diagnose() } };

  return [
    {
      ...first,
      bytes: ephemeral,
      secret: readsAsText(box) ? UNENCRYPTED : undefined,
      check: isLowOrder(ephemeral) ? { holds: false, says: "it is a point of low order" } : undefined,
    },
    {
      name: "box-nonce",
      about: "BLAKE2b of that key and the recipient's public key",
      ...(recipient
        ? { bytes: nonceOf(crypto, ephemeral, recipient) }
        : { missing: `the recipient's bundle: ${ADD_CAPTURE}` }),
    },
    {
      name: "shared-secret",
      about: "X25519 of the two keys",
      bytes: shared,
      secret: OPENS_IT,
      missing: noShared,
    },
    {
      name: "box-key",
      about: "HSalsa20 of the shared secret",
      bytes: shared && crypto.hsalsa20(shared),
      secret: OPENS_IT,
      missing: noShared,
    },
    {
      name: "payload",
      about: "the box, opened with XSalsa20-Poly1305",
      isText: true,
      secret: "it is the private message",
      ...outcome,
    },
  ];
}
