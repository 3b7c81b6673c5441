// What a status or an error must say, and must not, about a plan that has run out.
import { EXACT_BYTES, ourReading, RIGHT_ELSEWHERE } from "../../../core/claim.js";
import { groupBy } from "../../../core/collections.js";
import { violation } from "../../../core/legacy/outcome.js";
import { breach, PASS, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { named, pointerTo } from "../../../core/reading/members.js";
import type { CommissionFact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import type { Call } from "../wire/call.js";
import { mayBeMask, nullsKept, surplus } from "../wire/masks.js";
import { show, STATUS } from "./shared.js";

const ORDINARY_ERROR = ourReading(
  "The contract does not describe the errors of the site's ordinary operations.",
);
const SDK_STATUS = ourReading("The contract names 410 only as the status on which its own client recovers.");
const BY_NAME = ourReading("Only the member's name suggests whose terms these are.");

export function judgeStatus(call: Call): Outcome {
  const missing = ["commission_expired", "commission_expires_at"].find((name) => !named(call.members, name));
  if (!missing) return PASS;
  const given = [missing === "commission_expired" ? RIGHT_ELSEWHERE : nullsKept(call)];
  return breach({ message: `A status reply has no \`${missing}\`.`, pointer: REPLY_BODY, given });
}

/** The first of these members that the error has with another value. */
function wrongMember({ members }: Call, expected: Readonly<Record<string, unknown>>): Outcome | undefined {
  for (const [name, value] of Object.entries(expected)) {
    const member = named(members, name);
    if (!member || member.value === value) continue;
    const isRetyped = typeof member.value !== typeof value || !/^[a-z_ ]{1,30}$/i.test(String(member.value));
    return breach({
      message: `An expiry error has a wrong \`${name}\`.`,
      expected: JSON.stringify(value),
      observed: show(member.value),
      pointer: pointerTo(member),
      ...(isRetyped ? { given: [EXACT_BYTES] } : surplus(member.value)),
    });
  }
  return undefined;
}

/** The client's recovery waits for a 410 that leaves the decision to it, and that points to `renew_current`. */
export function judgeOwnExpiry(call: Call): Outcome {
  const { reply, status, isPrivate } = call;
  const wrong = wrongMember(call, {
    decision_maker: "current_agent",
    owner_confirmation_required: false,
    renew_current: true,
  });
  if (wrong) return wrong;
  const missing = ["current_agent", "renew_current"].find((word) => !reply.text.includes(word));
  if (missing) {
    const message = `An error for the caller's own expiry does not mention \`${missing}\`.`;
    return breach({ message, pointer: REPLY_BODY, given: [RIGHT_ELSEWHERE, !isPrivate && ORDINARY_ERROR] });
  }
  if (status === 410) return PASS;
  const message = "The caller's own expiry has another status than 410.";
  return breach({ message, observed: `HTTP ${status}`, pointer: STATUS, given: [SDK_STATUS] });
}

/** The contract prescribes the code, and no body. What a body does say must be right, and disclose nothing. */
export function judgePeerExpiry(call: Call): Outcome {
  const wrong = wrongMember(call, {
    decision_maker: "peer_agent",
    peer_action_required: true,
    caller_can_renew_peer: false,
  });
  const disclosure = call.members.find(
    ({ name, value }) =>
      /(peer|commission).*(expires|expired_at|terms|budget)/i.test(name) &&
      value !== null &&
      typeof value !== "boolean" &&
      !mayBeMask(value),
  );
  if (wrong || !disclosure) return wrong ?? PASS;
  const message = "An error seems to give the peer's terms or expiry.";
  return breach({ message, pointer: pointerTo(disclosure), isSurplus: true, given: [BY_NAME] });
}

export function* peerExpiries(
  relay: Relay,
): Generator<CommissionFact & { readonly owners: CommissionFact[] }> {
  const { facts } = relay;
  const byExpiry = groupBy(facts.commission, ({ expiresAt }) => expiresAt);
  for (const each of facts.commission) {
    if (each.kind !== "peer-expiry") continue;
    // A time that is still to come is not when a plan ran out. Under masked tokens, it may be the caller's own.
    const past = each.times.filter((time) => !relay.isBefore(each.fact, time));
    yield { ...each, owners: past.flatMap((time) => byExpiry.get(time) ?? []) };
  }
}

export function judgeDisclosure({
  fact,
  owners,
}: CommissionFact & { readonly owners: CommissionFact[] }): Outcome | undefined {
  if (owners.length === 0 || owners.some((each) => each.fact.caller === fact.caller)) return undefined;
  return violation({
    message: "An error gives the time at which the peer's plan expired.",
    pointer: REPLY_BODY,
    alongside: [owners[0]?.fact],
  });
}
