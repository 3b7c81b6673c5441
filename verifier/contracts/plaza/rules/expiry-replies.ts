// What a status or an error must say, and must not, about a plan that has run out.
import { groupBy } from "../../../core/collections.js";
import { REPLY_BODY_LOST } from "../../../core/gaps.js";
import { breach, violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { named, pointerTo } from "../../../core/reading/members.js";
import type { CommissionFact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import type { Call } from "../wire/call.js";
import { show, STATUS } from "./shared.js";

export function judgeStatus({ members }: Call): Outcome {
  const missing = ["commission_expired", "commission_expires_at"].find((name) => !named(members, name));
  return missing
    ? violation({ message: `A status reply has no \`${missing}\`.`, pointer: REPLY_BODY })
    : PASS;
}

/** The first of these members that the error has with another value. */
function wrongMember({ members }: Call, expected: Readonly<Record<string, unknown>>): Outcome | undefined {
  for (const [name, value] of Object.entries(expected)) {
    const member = named(members, name);
    if (!member || member.value === value) continue;
    const values = { expected: JSON.stringify(value), observed: show(member.value) };
    return violation({
      message: `An expiry error has a wrong \`${name}\`.`,
      ...values,
      pointer: pointerTo(member),
    });
  }
  return undefined;
}

export function judgeOwnExpiry(call: Call): Outcome {
  const { reply, status } = call;
  if (!reply.root) return REPLY_BODY_LOST;
  const wrong = wrongMember(call, {
    decision_maker: "current_agent",
    owner_confirmation_required: false,
    renew_current: true,
  });
  const missing = ["current_agent", "renew_current"].find((word) => !reply.text.includes(word));
  if (wrong) return wrong;
  // The site's ordinary operations may share the code, and the contract does not describe their errors.
  if (missing)
    return breach(call.isPrivate, {
      message: `An error for the caller's own expiry does not mention \`${missing}\`.`,
      pointer: REPLY_BODY,
    });
  if (status === 410 || status === 200) return PASS;
  return warning({
    message: "The caller's own expiry has another status than 410.",
    observed: `HTTP ${status}`,
    pointer: STATUS,
  });
}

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
      typeof value !== "boolean",
  );
  if (wrong) return wrong;
  if (!call.reply.text.includes("peer_agent"))
    return breach(call.isPrivate, {
      message: "An error for the peer's expiry does not mention `peer_agent`.",
      pointer: REPLY_BODY,
    });
  return disclosure
    ? warning({
        message: "An error seems to give the peer's terms or expiry.",
        pointer: pointerTo(disclosure),
      })
    : PASS;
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
