// The steps from an envelope to its digest, each with the choices that implementers get wrong.
import type { JsonObject } from "../../../base/members.js";
import { encoded, hashing, hex, latin1, LONGEST_VARIED, type Bytes } from "../../../crypto/choices.js";
import { JSON_HABITS, jsonChoices, styledJson } from "../../../crypto/json-mistakes.js";
import { explainValue, rare, several, worded, type Choices } from "../../../crypto/search.js";
import { PROJECTIONS } from "../constructions/projection.js";
import { AS_PRINTED } from "../wire/as-sent.js";

export interface FailedDigest {
  /** As the client sent it, with its projection. */
  readonly envelope: JsonObject;
  readonly sentText: string;
  readonly digestHex: string;
}

const covers = (what: string): string => `the digest covers ${what}`;
const projecting =
  (projection: unknown) =>
  (envelope: JsonObject): JsonObject => ({ ...envelope, projection });
const ciphertextOf = ({ envelope }: FailedDigest): string => String(envelope["ciphertext_b64url"]);

const ENVELOPES: Choices<JsonObject> = worded(covers, {
  "the redacted envelope, with its projection null": projecting(null),
  "the envelope with its projection left out": projecting(undefined),
  ...rare(several("the envelope with another projection", PROJECTIONS.map(projecting))),
});
const STYLES = jsonChoices((habit) => covers(`JSON that is not canonical (${habit})`), {
  ...JSON_HABITS,
  "members in the contract's order": AS_PRINTED,
});
const TRANSPORT: Choices<Bytes, FailedDigest> = worded<(text: Bytes, failed: FailedDigest) => Bytes>(covers, {
  "the transport bytes, not the canonical envelope": (_, { sentText }) => encoded(sentText),
  "no bytes at all": () => "",
  "the ciphertext alone": (_, failed) => latin1(Buffer.from(ciphertextOf(failed), "base64url")),
  "the ciphertext's base64url text alone": (_, failed) => encoded(ciphertextOf(failed)),
});
const hash = hashing("the envelope");

export function diagnoseDigest(failed: FailedDigest): string | undefined {
  if (failed.sentText.length > LONGEST_VARIED) return undefined;
  return explainValue(failed.digestHex.toLowerCase(), (choose) => {
    // Offered first, since a habit of JSON may give the transport bytes too.
    const whole = choose("-", TRANSPORT, failed);
    const text = styledJson(choose(failed.envelope, ENVELOPES), choose(undefined, STYLES) ?? {});
    return hex(hash(choose, whole === "-" ? encoded(text) : whole));
  });
}
