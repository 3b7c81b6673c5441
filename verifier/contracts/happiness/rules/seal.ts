import type { Topic } from "../../../core/clause.js";
import { repeats } from "../../../core/collections.js";
import { KEY_MISSING } from "../../../core/gaps.js";
import { breach, violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, undecided, type Outcome } from "../../../core/outcome.js";
import type { Occasion } from "../../../core/rule.js";
import type { Envelopes, Sealing } from "../state/envelopes.js";
import { eachCall, eachOwner } from "../scopes.js";
import { format } from "../sources.js";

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

interface Opening extends Occasion {
  readonly sealing: Sealing;
  readonly keyOpensSome: boolean;
}

function openings({ sealings }: Envelopes): Opening[] {
  const all = [...sealings.values()];
  const keyOpensSome = all.some(({ opens }) => opens);
  return all.map((sealing) => ({ at: sealing.at, caller: sealing.caller, sealing, keyOpensSome }));
}

function judgeOpening({ sealing, keyOpensSome }: Opening, { caller }: Envelopes): Outcome {
  const { opens, failure, wasSent, pointer } = sealing;
  if (opens) return PASS;
  if (!failure) return KEY_MISSING;
  const { keyIsProven, diagnose, confirm } = failure;
  const isProven = caller !== undefined && wasSent && (keyIsProven || keyOpensSome);
  // A known mistake that opens a sent envelope shows that the key is the right one.
  if (!isProven && !(wasSent && diagnose()))
    return caller === undefined ? CALLER_UNKNOWN : wasSent ? KEY_MAY_BE_WRONG : EITHER_SIDE;
  return violation({
    message: "An envelope does not open under its caller's key.",
    expected:
      "AES-256-GCM under the key derived from seed and address, with marker, address and id as associated data",
    observed: "the tag does not verify",
    pointer,
    diagnose,
    confirm,
  });
}

function judgeNonce(
  sealing: Sealing & { readonly earlier: Sealing },
  { caller }: Envelopes,
): Outcome | undefined {
  const { earlier } = sealing;
  if (sealing.content === earlier.content) return undefined;
  const isClients = ({ wasSent, opens }: Sealing): boolean => wasSent || opens === true;
  const isProven = isClients(sealing) && isClients(earlier);
  // A copy that the server altered keeps its id and nonce.
  if (!isProven && sealing.id === earlier.id) return undefined;
  const restsOnKey = caller === undefined || (isProven && !(sealing.wasSent && earlier.wasSent));
  return breach(isProven, {
    message: restsOnKey
      ? "Two different ciphertexts under one caller's key share an encryption nonce."
      : "One caller used an encryption nonce for two different ciphertexts.",
    pointer: sealing.pointer.replace("ciphertext_b64url", "nonce_b64url"),
    alongside: [{ at: earlier.at }],
  });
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
      rules: [eachOwner.each("client", openings, judgeOpening)],
    },
    {
      id: "happiness.checkin.ciphertext-size",
      summary: "A ciphertext has a length that some lawful check-in has: 174 to 183 bytes, or 195 to 1884.",
      sources: [format(2), format(12)],
      needs: ["exchange"],
      basis: "inferred",
      rules: [
        eachCall.when(
          "client",
          ({ sent }) => sent?.sealed !== undefined,
          ({ sent }) => {
            const size = sent?.sealed?.ciphertext.length ?? 0;
            if (LAWFUL_SIZES.some(([least, most]) => size >= least && size <= most)) return PASS;
            return warning({
              message: "A ciphertext has a length that no lawful check-in has.",
              observed: `${size} bytes`,
              pointer: "/request/body/ciphertext_b64url",
            });
          },
        ),
      ],
    },
    {
      id: "happiness.checkin.nonce-unique",
      summary: "Each encryption has a fresh nonce.",
      sources: [format(12)],
      needs: ["history"],
      keyed: "replaces",
      rules: [
        eachOwner.each(
          "client",
          ({ sealings, caller }) =>
            caller !== undefined && sealings.size > 1 ? sealings.values().next().value : undefined,
          () => PASS,
        ),
        eachOwner.each(
          "client",
          ({ sealings }) => repeats(sealings.values(), ({ caller, nonce }) => caller && nonce),
          judgeNonce,
        ),
      ],
    },
  ],
};
