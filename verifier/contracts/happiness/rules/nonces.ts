import type { Topic } from "../../../core/clause.js";
import { repeats } from "../../../core/collections.js";
import { ANSWER_UNCLEAR } from "../../../core/gaps.js";
import { breach, warning } from "../../../core/legacy/outcome.js";
import { PASS, undecided, type Outcome } from "../../../core/outcome.js";
import { describeDuration } from "../../../core/reading/describe.js";
import type { CallerHistory } from "../state/caller-history.js";
import { isRedirect, type Fact } from "../state/facts.js";
import { eachCaller } from "../scopes.js";
import { launch, threats, transport } from "../sources.js";
import { isPublicRoute } from "../wire/routes.js";

/** The nonce window is unpublished, so only a prompt repeat proves anything. */
const PROMPT_REPEAT_MS = 30_000;
const NONCE = "/request/headers/x-agent-nonce";

const WINDOW_UNKNOWN = undecided(
  "A signed request was served again, but too late to be surely within the unpublished nonce window.",
  "Repeat a signed request within 30 seconds.",
);

/** A redirect resends the same nonce, and a recorder may list one exchange twice. */
function nonceRepeats({ facts }: CallerHistory): (Fact & { readonly earlier: Fact })[] {
  const answered = facts.calls.filter(
    (call) => !isRedirect(call) && call.route !== "other" && call.route !== "owner",
  );
  const repeated = repeats(answered, ({ at, nonce }) => nonce && `${at.input} ${nonce}`);
  return [...repeated].filter(({ start, end, earlier }) => start !== earlier.start || end !== earlier.end);
}

function judgeReplay(repeat: Fact & { readonly earlier: Fact }): Outcome | undefined {
  const { earlier } = repeat;
  if (isPublicRoute(repeat.route) || (earlier.effect !== "done" && repeat.status !== 401)) return undefined;
  if (repeat.effect !== "done") return repeat.status === 401 ? PASS : ANSWER_UNCLEAR;
  const gap = repeat.start - earlier.start;
  if (gap > PROMPT_REPEAT_MS) return WINDOW_UNKNOWN;
  const isSameRequest = repeat.signature === earlier.signature;
  return breach(isSameRequest, {
    message: isSameRequest
      ? "The server served one signed request twice."
      : "The server served two different requests under one nonce.",
    expected: "a refusal of the spent nonce",
    observed: `HTTP ${repeat.status}, ${describeDuration(gap)} after the first`,
    pointer: NONCE,
    alongside: [earlier],
  });
}

export const nonces: Topic = {
  name: "nonces",
  clauses: [
    {
      id: "happiness.auth.replay-refused",
      summary: "A signed request that is sent again is refused.",
      sources: [transport(4), threats(3), launch(2)],
      needs: ["history"],
      rules: [eachCaller.each("server", nonceRepeats, judgeReplay)],
    },
    {
      id: "happiness.auth.fresh-nonce",
      summary: "Each attempt, a retry too, has a transport nonce of its own.",
      sources: [transport(4)],
      needs: ["history"],
      basis: "inferred",
      rules: [
        eachCaller.each(
          "client",
          ({ facts }) => facts.calls[1],
          () => PASS,
        ),
        eachCaller.each("client", nonceRepeats, ({ earlier }, { service }) =>
          service.profile.client === "canary"
            ? undefined
            : warning({
                message: "The client used a transport nonce twice.",
                pointer: NONCE,
                alongside: [earlier],
              }),
        ),
      ],
    },
  ],
};
