// libsodium's sealed box, with the values that it keeps to itself worked out beside it.
import sodium from "libsodium-wrappers";
import { type Ops, orReject, sized, type Steps } from "./op.js";
import { fromHex } from "./spelling.js";

function keySteps(secret: Uint8Array, otherPublic: Uint8Array): Steps {
  return orReject("the key has small order", () => ({
    shared_secret: sodium.crypto_scalarmult(secret, otherPublic),
    box_key: sodium.crypto_box_beforenm(otherPublic, secret),
  }));
}

function nonceOf(ephemeral: Uint8Array, recipient: Uint8Array): Uint8Array {
  return sodium.crypto_generichash(24, Buffer.concat([ephemeral, recipient]), null);
}

/** Real code calls crypto_box_seal, which picks its own ephemeral key and so fits no fixed vector. */
function seal(input: { public_key: string; plaintext: string; ephemeral_secret: string }): Steps {
  const recipient = sized(fromHex(input.public_key), 32, "the key");
  const secret = sized(fromHex(input.ephemeral_secret), 32, "the ephemeral secret");
  const ephemeral = sodium.crypto_scalarmult_base(secret);
  const steps = keySteps(secret, recipient);
  const nonce = nonceOf(ephemeral, recipient);
  const sealed = sodium.crypto_box_easy(fromHex(input.plaintext), nonce, recipient, secret);
  return { ephemeral_public_key: ephemeral, ...steps, nonce, box: Buffer.concat([ephemeral, sealed]) };
}

export function openBox(secret: Uint8Array, box: Uint8Array): Steps & { plaintext: Uint8Array } {
  const recipient = sodium.crypto_scalarmult_base(sized(secret, 32, "the secret key"));
  const plaintext = orReject("the box does not open", () =>
    sodium.crypto_box_seal_open(box, recipient, secret),
  );
  const ephemeral = box.subarray(0, 32);
  return {
    public_key: recipient,
    ...keySteps(secret, ephemeral),
    nonce: nonceOf(ephemeral, recipient),
    plaintext,
  };
}

export const boxOps: Ops = {
  "box-seal": seal,
  "box-open": ({ secret_key, box }: { secret_key: string; box: string }) =>
    openBox(fromHex(secret_key), fromHex(box)),
};
