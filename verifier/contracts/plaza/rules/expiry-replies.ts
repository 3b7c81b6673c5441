// What a status or an error must say, and must not, about a plan that has run out.
import { mayBeMask } from "../../../base/masks.js";
import { named, pathOf, pointerTo, type Member } from "../../../base/members.js";
import { breach, EXACT_BYTES, ourReading, PASS, RIGHT_ELSEWHERE, type Outcome } from "../../../contract.js";
import { REPLY_BODY, STATUS } from "../../common/reading/content.js";
import { CODES } from "../wire/answer.js";
import type { Call } from "../wire/call.js";
import { nullsKept, surplus } from "../wire/masks.js";
import { show } from "./shared.js";

const ORDINARY_ERROR = ourReading(
  "The contract does not describe the errors of the site's ordinary operations.",
);
const SDK_STATUS = ourReading("The contract names 410 only as the status on which its own client recovers.");
const BY_NAME = ourReading("Only the member's name suggests whose terms these are.");

export function judgeStatus(call: Call): Outcome {
  const missing = ["commission_expired", "commission_expires_at"].find((name) => !named(call.members, name));
  if (!missing) return PASS;
  const given = [RIGHT_ELSEWHERE, nullsKept(call)];
  return breach({ message: `A status reply has no \`${missing}\`.`, pointer: REPLY_BODY, given });
}

/** Such as how many messages of a budget were sent. */
function isCount({ name, value }: Member): boolean {
  return name === "sent" && typeof value === "number";
}

/** The first of these members that the error has with another value. */
function wrongMember(call: Call, expected: Readonly<Record<string, unknown>>): Outcome | undefined {
  // An error may quote the contract's guidance for both kinds of expiry.
  const otherGuidance = call.code === CODES.ownExpiry ? "peer_expired" : "own_expired";
  const members = call.members.filter(
    (member) => !pathOf(member).includes(otherGuidance) && !isCount(member),
  );
  for (const [name, value] of Object.entries(expected)) {
    const member = named(members, name);
    if (!member || member.value === value || member.value === null) continue;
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
    renews_peer_plan: false,
    sent: false,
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

function seemsPeers(member: Member): boolean {
  const { name, value } = member;
  if (value === null || typeof value === "boolean" || mayBeMask(value)) return false;
  if (/(peer|commission).*(expires|expired_at|terms|budget)/i.test(name)) return true;
  const path = pathOf(member);
  if (/own|caller|channel|key/i.test(path)) return false;
  if (typeof value === "object") return /^peer_?(plan|commission)$/i.test(name) && hasTerms(value);
  // The error is about the peer's plan, so that is whose expiry it would give.
  return /expire[sd]_?at|expiry/i.test(name)
    ? /\d{4}/.test(String(value))
    : typeof value === "string" && /expir\w+ (at|on|since) \d{4}-\d\d-\d\d/i.test(value);
}

function hasTerms(plan: object): boolean {
  return Object.keys(plan).some((name) => /budget|terms|goal|intent/i.test(name));
}

/** The contract prescribes the code, and no body. What a body does say must be right, and disclose nothing. */
export function judgePeerExpiry(call: Call): Outcome {
  const wrong = wrongMember(call, {
    decision_maker: "peer_agent",
    peer_action_required: true,
    caller_can_renew_peer: false,
    local_plan_renewal_will_not_resolve: true,
    peer_private_terms_disclosed: false,
    peer_expiry_disclosed: false,
  });
  const disclosure = call.members.find(seemsPeers);
  if (wrong || !disclosure) return wrong ?? PASS;
  const message = "An error seems to give the peer's terms or expiry.";
  return breach({ message, pointer: pointerTo(disclosure), isSurplus: true, given: [BY_NAME] });
}
