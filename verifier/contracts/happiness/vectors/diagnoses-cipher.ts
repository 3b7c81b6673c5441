import { fromAnyBase64, toHex, utf8 } from "../../../crypto/encodings.js";
import { type Diagnose, hexBytes, type WrongStep } from "../../../tools/vectors/diagnosis.js";
import { diagnoseJson } from "../../../tools/vectors/json-diagnosis.js";
import { bytesIn, type Values } from "../../../tools/vectors/op.js";
import { KEY_BYTES, KEY_INFO, openCheckin, type Sealed } from "../constructions/checkin-cipher.js";
import { aadMistakes, diagnoseSeal, keyMistakes } from "../diagnosis/seal.js";

function bytes(hex: unknown): Uint8Array {
  return bytesIn(String(hex));
}

function subjectOf({ input, expected }: WrongStep): { address: string; id: string } {
  const { id } = (input.envelope ?? expected.envelope ?? input) as Values;
  return { address: (expected.address ?? input.address) as string, id: id as string };
}

function keyMistake({ crypto, input, expected }: WrongStep, key: string): string | undefined {
  const mistakes = keyMistakes(crypto, bytes(input.seed), expected.address as string);
  return mistakes.find(([, change]) => toHex(change.key!) === key)?.[0];
}

/** For an adapter that shows nothing before the cipher's output. */
function sealMistake(wrong: WrongStep, { nonce, ciphertext, tag }: Partial<Sealed>): string | undefined {
  if (!nonce || !ciphertext || !tag) return undefined;
  const sealed = { nonce, ciphertext, tag };
  const { crypto, input, expected } = wrong;
  const [key, { address, id }] = [bytes(expected.key), subjectOf(wrong)];
  const plaintext = openCheckin(crypto, key, address, id, sealed);
  if (plaintext) return diagnoseJson(input.json as string, expected.plaintext, toHex(plaintext));
  return diagnoseSeal(crypto, { key, seed: bytes(input.seed), address, id, sealed });
}

const cipherOutput: Diagnose = (wrong) => {
  const { ciphertext, tag }: Values = { ...wrong.expected, [wrong.step]: wrong.observed };
  return sealMistake(wrong, {
    nonce: bytes(wrong.input.nonce),
    ciphertext: hexBytes(ciphertext),
    tag: hexBytes(tag),
  });
};

export const CIPHER_DIAGNOSES: Record<string, Diagnose> = {
  salt: (wrong) => {
    const salt = hexBytes(wrong.observed);
    const key = salt && wrong.crypto.hkdfSha256(bytes(wrong.input.seed), salt, utf8(KEY_INFO), KEY_BYTES);
    return key && keyMistake(wrong, toHex(key));
  },
  key: (wrong) => keyMistake(wrong, String(wrong.observed)),
  aad: (wrong) => {
    const { address, id } = subjectOf(wrong);
    return aadMistakes(address, id).find(([, { aad }]) => toHex(aad!) === wrong.observed)?.[0];
  },
  ciphertext: cipherOutput,
  tag: cipherOutput,
  envelope: (wrong) => {
    const member = (name: string): Uint8Array | undefined =>
      fromAnyBase64(String(Object(wrong.observed)[`${name}_b64url`]));
    return sealMistake(wrong, {
      nonce: member("nonce"),
      ciphertext: member("ciphertext"),
      tag: member("tag"),
    });
  },
};
