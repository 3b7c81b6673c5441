import { mayBeMask } from "../../../base/masks.js";
import { pointerTo } from "../../../base/members.js";
import { breach, isUndecided, ourReading, PASS, type Outcome } from "../../../contract.js";
import { describeDigest, describeKind } from "../../common/reading/describe.js";
import { asRecorded } from "../../common/reading/masks.js";
import type { Topic } from "../../common/topic.js";
import { eachCall, eachDigest } from "../scopes.js";
import type { DigestCheck } from "../signatures/digests.js";
import type { Call } from "../wire/call.js";
import { historyRule } from "./shared.js";

const MESSAGES: Readonly<Record<DigestCheck["kind"], string>> = {
  fingerprint: "A reply gives a fingerprint that is not the hash of its key's fingerprint transcript.",
  offer_digest: "A reply gives a digest that is not its offer's.",
  envelope_digest: "A reply gives a digest that is not its envelope's.",
};

function fingerprintsIn({ digests, profile }: Call): Call["digests"] {
  return digests.filter(
    ({ kind, member: { name } }) =>
      kind === "fingerprint" &&
      (/(?<!(short|display|device|request)_?)fingerprint$/i.test(name) ||
        profile.members?.fingerprint?.includes(name)),
  );
}

function judgeForm(call: Call): Outcome | undefined {
  const fingerprints = fingerprintsIn(call);
  const wrong = fingerprints.find(({ member }) => !/^[0-9a-f]{64}$/.test(member.value));
  if (!wrong) return fingerprints.length > 0 ? PASS : undefined;
  const { value } = wrong.member;
  const isRespelt = wrong.hex !== undefined && !mayBeMask(value);
  return breach({
    message: "A reply gives a fingerprint in the wrong form.",
    expected: "64 lower-case hex digits",
    observed: wrong.hex === undefined ? describeKind(value) : "a digest in another spelling",
    pointer: pointerTo(wrong.member),
    isSurplus: isRespelt,
    given: [!isRespelt && asRecorded(value)],
  });
}

function judgeDigest({ kind, result, pointer }: DigestCheck): Outcome {
  if (result === "matches") return PASS;
  if (isUndecided(result)) return result;
  const [expected, observed] = [result.expected, result.observed].map(describeDigest);
  return breach({
    message: MESSAGES[kind],
    expected,
    observed,
    pointer,
    diagnose: result.diagnose,
    given: [result.isAsSigned],
  });
}

const ONE_FINGERPRINT = ourReading("That both values are fingerprints of this key is read from their names.");

/** Without the layout, two fingerprints for one bundle still show that one is wrong. */
const changedFingerprints = historyRule(
  "server",
  ({ keys }) =>
    [...keys.values()].flatMap(({ events: { fingerprints, publications } }) =>
      // Two bundles under one key id are another clause's finding.
      fingerprints.length < 2 || new Set(publications.map(({ content }) => content)).size > 1
        ? []
        : fingerprints.slice(1).map((each) => ({ ...each, first: fingerprints[0]?.event })),
    ),
  ({ pointer, first }) =>
    breach({
      message: "Replies give one key two fingerprints.",
      pointer,
      alongside: [first],
      given: [ONE_FINGERPRINT],
    }),
);

export const digests: Topic = {
  name: "digests",
  clauses: [
    {
      id: "plaza.fingerprint.form",
      summary: "A fingerprint is 64 lower-case hex digits.",
      sources: ["/data/wire/channel/fingerprints"],
      needs: ["exchange"],
      severity: "low",
      remedy: "Write the SHA-256 digest as lower-case hex, with no prefix.",
      rules: [eachCall.always("server", judgeForm)],
    },
    {
      id: "plaza.fingerprint.value",
      summary: "A reported fingerprint is the SHA-256 of the key's fingerprint transcript.",
      sources: ["/data/wire/channel/fingerprints"],
      needs: ["profile"],
      severity: "high",
      remedy:
        "Hash the shared fingerprint transcript, and not the bundle's JSON; wireproof inspect shows its bytes.",
      rules: [
        eachDigest.when("server", ({ kind }) => kind === "fingerprint", judgeDigest),
        changedFingerprints,
      ],
    },
    {
      id: "plaza.reply.digests",
      summary: "A reported offer or envelope digest is the one that acceptances and acknowledgements sign.",
      sources: ["/data/wire/channel/mutual_key_pins/7", "/data/wire/ack/signature"],
      needs: ["profile"],
      basis: "inferred",
      severity: "medium",
      remedy: "Compute the digest from the shared transcript of the stored offer or envelope.",
      rules: [eachDigest.when("server", ({ kind }) => kind !== "fingerprint", judgeDigest)],
    },
  ],
};
