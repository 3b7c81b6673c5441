import { repeats } from "../../../base/collections.js";
import {
  breach,
  DECRYPTED,
  EXACT_BYTES,
  KEY_MISSING,
  ourReading,
  PASS,
  undecided,
  type BreachDetails,
  type Claim,
  type Occasion,
  type Outcome,
} from "../../../contract.js";
import type { Topic } from "../../common/topic.js";
import { openCheckin } from "../constructions/checkin-cipher.js";
import type { Envelopes, Sealing } from "../decoding/envelopes.js";
import type { Opening } from "../decoding/unseal.js";
import { eachCall, eachOpening, eachOwner } from "../scopes.js";
import { format } from "../sources.js";
import type { Call } from "../wire/call.js";
import { findNoncePattern } from "../wire/nonce-pattern.js";

/** The lengths of canonical check-ins without an assessment, and with one of up to 280 six-byte escapes. */
const LAWFUL_SIZES = [
  [174, 183],
  [195, 1884],
] as const;

const KEY_MAY_BE_WRONG = undecided(
  "A derived key opens none of its caller's envelopes, so it may be the wrong key.",
  "Check the key, or give the caller's seed.",
  "--keys FILE",
);
const CALLER_UNKNOWN = undecided(
  "A bare envelope names no caller, and none of the keys opens it.",
  "Give its caller's key, or audit the exchange that sent it.",
  "--keys FILE",
);
const EITHER_SIDE = undecided(
  "An envelope that does not open was seen only in a reply, so either side may have spoiled it.",
  "Add the capture in which it was sent.",
);
const ONLY_SERVED = ourReading(
  "The envelope was seen only in a reply, so the server may have changed its nonce.",
);
const SIZE_DERIVED = ourReading(
  "The sizes follow from the members that the contract lists, and it does not forbid others.",
);

function judgeOpening({ sealing, owner, isSpoiled, diagnose }: Opening): Outcome {
  const { opens, failure, wasSent, pointer } = sealing;
  if (opens) return PASS;
  if (!failure) return KEY_MISSING;
  if (!isSpoiled) return owner === undefined ? CALLER_UNKNOWN : wasSent ? KEY_MAY_BE_WRONG : EITHER_SIDE;
  const { key, address, id, sealed } = failure;
  return breach({
    message: "An envelope does not open under its caller's key.",
    expected:
      "AES-256-GCM under the key derived from seed and address, with marker, address and id as associated data",
    observed: "the tag does not verify",
    pointer,
    given: [!sealing.isSigned && EXACT_BYTES],
    diagnose,
    confirm: (reference) => openCheckin(reference, key, address, id, sealed) === undefined,
  });
}

function judgeSize({ sent }: Call): Outcome | undefined {
  const size = sent?.sizes?.ciphertext;
  if (size === undefined) return undefined;
  if (LAWFUL_SIZES.some(([least, most]) => size >= least && size <= most)) return PASS;
  return breach({
    message: "A ciphertext has a length that no lawful check-in has.",
    observed: `${size} bytes`,
    pointer: "/request/body/ciphertext_b64url",
    given: [SIZE_DERIVED],
  });
}

function isClients({ wasSent, opens }: Sealing): boolean {
  return wasSent || opens === true;
}

/** That the client chose this nonce: its key opens the envelope, or it sent it. */
function chosenByClient({ wasSent, isSigned, opens }: Sealing): Claim | undefined {
  if (wasSent) return isSigned ? undefined : EXACT_BYTES;
  return opens ? DECRYPTED : ONLY_SERVED;
}

interface NonceFinding extends Occasion {
  readonly outcome: Outcome;
}

/** A finding on the last of these, which the others bear out. */
function onNonces(sealings: readonly Sealing[], details: BreachDetails, more?: Claim | false): NonceFinding {
  const { at, caller, pointer } = sealings.at(-1) as Sealing;
  const outcome = breach({
    ...details,
    pointer: pointer.replace("ciphertext_b64url", "nonce_b64url"),
    alongside: sealings.slice(0, -1).map((each) => ({ at: each.at })),
    given: [...new Set(sealings.map(chosenByClient)), more],
  });
  return { at, caller, outcome };
}

function nonceFindings({ sealings, caller }: Envelopes): NonceFinding[] {
  const findings: NonceFinding[] = [];
  for (const { earlier, ...sealing } of repeats(sealings, (each) => each.caller && each.nonce)) {
    // A copy that the server altered keeps its id and nonce.
    const isCopy = sealing.id === earlier.id && !(isClients(sealing) && isClients(earlier));
    if (sealing.content === earlier.content || isCopy) continue;
    const message = "One caller used an encryption nonce for two different ciphertexts.";
    // Only a key tells whose a bare envelope is.
    findings.push(onNonces([earlier, sealing], { message }, caller === undefined && DECRYPTED));
  }
  const seen = new Set<string>();
  const distinct = sealings.filter(({ id, nonce, wasSent }) => {
    const isNew = !seen.has(nonce) && (wasSent || !seen.has(id));
    seen.add(nonce).add(id);
    return isNew;
  });
  const pattern = findNoncePattern(distinct);
  if (pattern) {
    const details = {
      message: "An encryption nonce is not random.",
      expected: "12 fresh random bytes",
      observed: `a nonce that ${pattern.shows}`,
    };
    findings.push(onNonces(distinct.slice(pattern.first, pattern.last + 1), details));
  }
  const [, second] = distinct;
  return findings.length === 0 && second && caller ? [{ at: second.at, caller, outcome: PASS }] : findings;
}

export const seal: Topic = {
  name: "seal",
  clauses: [
    {
      id: "happiness.checkin.opens",
      summary:
        "An envelope opens under AES-256-GCM with its caller's derived key and the prescribed associated data.",
      sources: [format(9), format(10), format(11), format(12), format(13)],
      needs: ["keys"],
      severity: "high",
      remedy:
        "Derive the key and the associated data as wireproof inspect shows, or the record can never be read.",
      rules: [eachOpening.always("client", judgeOpening)],
    },
    {
      id: "happiness.checkin.ciphertext-size",
      summary: "A ciphertext has a length that some lawful check-in has: 174 to 183 bytes, or 195 to 1884.",
      sources: [format(2), format(12)],
      needs: ["exchange"],
      basis: "inferred",
      severity: "medium",
      remedy:
        "Encrypt the canonical check-in alone, with no padding, and send the tag apart from the ciphertext.",
      rules: [eachCall.always("client", judgeSize)],
    },
    {
      id: "happiness.checkin.nonce-unique",
      summary: "Each encryption has a fresh random nonce: no repeat, no counter and no other pattern.",
      sources: [format(12)],
      needs: ["history"],
      keyed: "replaces",
      severity: "high",
      remedy: "Draw 12 bytes from the system's secure random source for every encryption.",
      readings: [
        "Besides a repeat, a nonce is a violation if it is mostly one byte, has bytes that rise in equal steps, or is a piece of the id.",
        "So are two in a row from one caller that differ in a few bits, three with the same difference, and a run of up to 64 that share too many fixed bits, as from a prefix, a timestamp, a UUID or text.",
        "Random nonces trip each test with a chance below 2^-50. A counter that is hashed or encrypted looks random, and passes.",
      ],
      rules: [eachOwner.each("client", nonceFindings, ({ outcome }) => outcome)],
    },
  ],
};
