import {
  ANSWER_UNCLEAR,
  breach,
  EXACT_BYTES,
  GUARDED,
  isDone,
  ourReading,
  PASS,
  undecided,
  type Outcome,
} from "../../../contract.js";
import { describeDuration } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import type { HappinessEvent } from "../events.js";
import { eachCaller } from "../scopes.js";
import { launch, threats, transport } from "../sources.js";
import type { Account, Repeat } from "../state/account.js";
import { isPublicRoute } from "../wire/routes.js";

/** The nonce window is unpublished, so only a prompt repeat proves anything. */
const PROMPT_REPEAT_MS = 30_000;
const NONCE = "/request/headers/x-agent-nonce";

const WINDOW_UNKNOWN = undecided(
  "A signed request was served again, but too late to be surely within the unpublished nonce window.",
  "Repeat a signed request within 30 seconds.",
);
const SAME_REQUEST_ONLY = ourReading(
  "The contract promises to refuse a captured request, and these two differ.",
);
const NONCE_IMPLIED = ourReading(
  "The contract leaves nonces to the platform, and only implies that each is new. A gateway that retries a request repeats its nonce too.",
);

function judgeReplay(repeat: Repeat, { history }: Account): Outcome | undefined {
  const { earlier, kind, status } = repeat;
  const isSameRequest = repeat.signature === earlier.signature;
  // Only the handler finds a conflict, so the platform had let that request through.
  const wasSpent = isDone(earlier) || (earlier.status === 409 && isSameRequest && isDone(repeat));
  if (isPublicRoute(kind) || (!wasSpent && status !== 401)) return undefined;
  // If the first was refused too, the reason may have been another.
  if (!isDone(repeat)) return status !== 401 ? ANSWER_UNCLEAR : earlier.status === 401 ? undefined : GUARDED;
  const gap = history.elapsed(earlier, repeat);
  if (gap.value > PROMPT_REPEAT_MS) return WINDOW_UNKNOWN;
  return breach({
    message: isSameRequest
      ? "The server served one signed request twice."
      : "The server served two different requests under one nonce.",
    expected: "a refusal of the spent nonce",
    observed: `HTTP ${status}, ${describeDuration(gap.value)} after the first`,
    pointer: NONCE,
    given: [gap, !isSameRequest && SAME_REQUEST_ONLY, repeat.auth !== "verified" && EXACT_BYTES],
  });
}

function judgeReuse({ earlier }: Repeat, { service }: Account): Outcome | undefined {
  // The canary repeats a request on purpose.
  if (service.profile.client === "canary") return undefined;
  const message = "The client used a transport nonce twice.";
  return breach({ message, pointer: NONCE, alongside: [earlier], given: [NONCE_IMPLIED] });
}

/** The first request whose nonce differs from an earlier one. */
function withNewNonce({ calls }: Account): HappinessEvent | undefined {
  const first = calls.find(({ nonce }) => nonce)?.nonce;
  return calls.find(({ nonce }) => nonce && nonce !== first);
}

export const nonces: Topic = {
  name: "nonces",
  clauses: [
    {
      id: "happiness.auth.replay-refused",
      summary: "A signed request that is sent again is refused.",
      sources: [transport(4), threats(3), launch(2)],
      needs: ["history"],
      severity: "high",
      remedy: "Store each caller's used nonces durably, and answer 401 when one comes again.",
      readings: [
        "The contract does not say how long a nonce is remembered. Serving one signed request twice is a violation only within 30 seconds and in one input, and a later repeat is undecided.",
        "A request that was answered with 409 reached the handler, so its nonce is spent. After any other refusal it may not be.",
      ],
      rules: [eachCaller.each("server", ({ nonceRepeats }) => nonceRepeats(), judgeReplay)],
    },
    {
      id: "happiness.auth.fresh-nonce",
      summary: "Each attempt, a retry too, has a transport nonce of its own.",
      sources: [transport(4)],
      needs: ["history"],
      basis: "inferred",
      severity: "low",
      remedy: "Draw a new nonce and sign again inside the retry loop.",
      rules: [
        eachCaller.each("client", withNewNonce, () => PASS),
        eachCaller.each("client", ({ nonceRepeats }) => nonceRepeats(), judgeReuse),
      ],
    },
  ],
};
