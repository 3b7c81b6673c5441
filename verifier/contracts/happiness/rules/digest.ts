import { mayBeMask } from "../../../base/masks.js";
import { pointerTo } from "../../../base/members.js";
import {
  amid,
  breach,
  EXACT_BYTES,
  PASS,
  RIGHT_ELSEWHERE,
  undecided,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import { describeDigest } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { unlocated } from "../../common/undecided.js";
import { digestOmitsProjection, type Envelopes } from "../decoding/envelopes.js";
import { diagnoseDigest } from "../diagnosis/digest.js";
import type { Version } from "../events.js";
import { eachCall, eachCaller, eachOwner } from "../scopes.js";
import { format } from "../sources.js";
import type { Account, Attempt } from "../state/account.js";
import { surely } from "../state/consents.js";
import { mayBeStored } from "../state/records.js";
import type { Call } from "../wire/call.js";
import { envelopeFlaw } from "../wire/envelope-flaws.js";
import { inRecord } from "../wire/record.js";

const WRONG_DIGEST = "A record's digest is not the SHA-256 of the canonical envelope that was accepted.";
const WITH_PROJECTION = "with a projection";
const MAY_BE_DROPPED = undecided(
  "A digest leaves out a projection that the server may have dropped for want of consent.",
  "Capture the caller's consent, or an export, before the check-in.",
);

function judgeCreated(call: Call): Outcome | undefined {
  const { sent, request } = call;
  const [record] = call.records;
  if (sent?.digest === undefined || record?.content !== sent.content) return undefined;
  const { digest, canonical = "", member } = sent;
  const [served] = record.digests;
  if (!served) return unlocated("A record's digest");
  if (record.digests.some(({ value }) => value === digest)) return PASS;
  // The server may have tidied a flawed envelope before it took the digest, or dropped a projection.
  if (envelopeFlaw(sent) || digestOmitsProjection(call)) return undefined;
  return breach({
    message: WRONG_DIGEST,
    expected: describeDigest(digest),
    observed: describeDigest(served.value),
    pointer: pointerTo(served.member),
    given: [call.requestBytes, mayBeMask(served.member.value) && EXACT_BYTES],
    diagnose: () =>
      diagnoseDigest({
        envelope: member.value,
        sentText: request.text,
        digestHex: served.value,
      }),
    confirm: (reference) => reference.sha256Hex(canonical) !== served.value,
  });
}

function judgeOmission(attempt: Attempt, account: Account): Outcome | undefined {
  const inForce = account.consent.metBy(attempt);
  if (surely(false, inForce) || mayBeStored(attempt.before)) return undefined;
  const made = account.madeRecord(attempt);
  if (!surely(true, inForce) || !made) return MAY_BE_DROPPED;
  return breach({
    message: WRONG_DIGEST,
    pointer: attempt.create.recordPointer,
    marks: inRecord(attempt.sent.id, ({ digests }) => digests[0]?.member),
    diagnose: () => "the digest covers the redacted envelope, with its projection null",
    circumstances: [WITH_PROJECTION],
    given: [inForce, made],
  });
}

function judgeServed(
  { id, digest, digestFits, mayBeAltered }: Version,
  { unanswered }: Envelopes,
): Outcome | undefined {
  if (digest === undefined) return unlocated("A record's digest");
  if (digestFits) return PASS;
  const requests = unanswered.filter((sent) => sent.id === id);
  if (requests.some((sent) => sent.digest === digest)) return PASS;
  // The server may have tidied a flawed envelope before it took the digest.
  if (requests.some(({ isWellFormed }) => !isWellFormed)) return undefined;
  return breach({
    message: "A record's digest fits its envelope under none of the 25 possible projections.",
    observed: describeDigest(digest),
    pointer: REPLY_BODY,
    marks: inRecord(id, ({ digests }) => digests[0]?.member),
    given: [mayBeAltered ? EXACT_BYTES : RIGHT_ELSEWHERE],
  });
}

export const digest: Topic = {
  name: "digest",
  clauses: [
    {
      id: "happiness.record.digest",
      summary:
        "A record's digest is the SHA-256 of the envelope as accepted: canonical, with its projection.",
      sources: [format(17)],
      needs: ["exchange", "history"],
      severity: "medium",
      remedy: "Hash the canonical envelope before its projection is set to null.",
      rules: [
        eachCall.always(
          "server",
          amid(judgeCreated, { [WITH_PROJECTION]: ({ sent }) => sent?.member.value["projection"] }),
        ),
        eachCaller.each(
          "server",
          ({ attempts }) =>
            attempts.filter(({ create, sent }) => create.digestOmitsProjection && sent.isWellFormed),
          judgeOmission,
        ),
        eachOwner.each(
          "server",
          ({ servedOnly, caller }) => servedOnly.map((each) => ({ caller, ...each })),
          ({ version }, owner) => judgeServed(version, owner),
        ),
      ],
    },
  ],
};
