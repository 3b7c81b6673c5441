// What one check-in gives away without its key, and the public aggregate about the agents in it.
import { repeats } from "../../../base/collections.js";
import { breach, type CheckedClause, type Occasion } from "../../../contract.js";
import { REPLY_BODY, REQUEST_BODY } from "../../common/reading/content.js";
import type { Published } from "../events.js";
import { eachCall, eachCheckin, eachService, eachTellingDigest } from "../scopes.js";
import { consent, format, threats } from "../sources.js";
import type { Service } from "../state/service.js";
import { MINIMUM_COHORT } from "../wire/aggregate.js";
import type { Call } from "../wire/call.js";

/** A canonical check-in with no assessment is this long, and only its three answers decide where in the range. */
const BARE_CHECKIN_BYTES = { least: 174, most: 183 };

function hasTellingLength(bytes: number): boolean {
  return bytes >= BARE_CHECKIN_BYTES.least && bytes <= BARE_CHECKIN_BYTES.most;
}

/** An assessment, or a run of white space that may be padding, blurs the size. */
function hasTellingSize({ exchange, sent, request }: Call): boolean {
  if (!exchange || !sent?.sizes || !sent.member.value["projection"]) return false;
  return hasTellingLength(sent.sizes.ciphertext) && !/\s\s/.test(request.text);
}

type Counted = Published & Occasion & { readonly participants: number };

/** A cohort below the minimum is a violation, and no advisory. */
function lawfullyPublished({ aggregates }: Service): Counted[] {
  return aggregates
    .map(({ at, kind, aggregate }): Published & Occasion => ({ ...aggregate, at, kind }))
    .filter(
      (each): each is Counted =>
        each.isPublished && (each.participants ?? 0) >= MINIMUM_COHORT && each.signals.length > 0,
    );
}

/** One check-in came or went, or one agent left with all of theirs. Several new check-ins may be several agents'. */
function areOneAgentApart(earlier: Counted, later: Counted): boolean {
  if (earlier.total === undefined || later.total === undefined) return false;
  const checkins = later.total - earlier.total;
  const agents = later.participants - earlier.participants;
  const moves = [agents, ...later.signals.map((count, index) => count - (earlier.signals[index] ?? NaN))];
  return (
    (Math.abs(checkins) === 1 || (agents === -1 && checkins < 0)) &&
    moves.every((move) => move === 0 || move === Math.sign(checkins))
  );
}

function isThin({ participants, signals }: Counted): boolean {
  return participants === MINIMUM_COHORT || signals.some((count) => count === 0 || count === participants);
}

export const LEAK_ADVISORIES: readonly CheckedClause[] = [
  {
    id: "happiness.advisory.length-shows-answers",
    summary: "With no assessment in it, a ciphertext's length narrows down or fixes the private answers.",
    severity: "medium",
    remedy:
      "Pad every plaintext to one size, which this contract lets a client do by filling out `self_assessment`.",
    sources: [format(12), threats(4), threats(17)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachCheckin.each(
        "client",
        ({ at, owner, pointer, ciphertextBytes }) =>
          hasTellingLength(ciphertextBytes) ? { at, caller: owner, pointer } : undefined,
        ({ pointer }) =>
          breach({
            message: "A ciphertext's length tells anyone who holds it something of the answers inside.",
            pointer,
          }),
      ),
    ],
  },
  {
    id: "happiness.advisory.digest-shows-projection",
    summary:
      "A record's digest covers its redacted projection, so 25 guesses recover that, even after revocation or expiry.",
    severity: "medium",
    remedy: "Key the digest with a server secret, or salt it with a value that expires with the projection.",
    sources: [format(17), consent(7), threats(13)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachTellingDigest.always("server", () =>
        breach({
          message: "A record's redacted projection can be worked out from the record's own digest.",
          pointer: REPLY_BODY,
        }),
      ),
    ],
  },
  {
    id: "happiness.advisory.size-shows-projection",
    summary:
      "With no assessment or padding, a request's size shows that it has a projection and narrows it down, even through TLS.",
    severity: "low",
    remedy: "Pad every check-in request to one size with white space, which the digest ignores.",
    sources: [consent(4), format(17), threats(11)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachCall.when("client", hasTellingSize, () =>
        breach({
          message: "A request's size tells an onlooker something of the projection in it.",
          pointer: REQUEST_BODY,
        }),
      ),
    ],
  },
  {
    id: "happiness.advisory.aggregates-single-out",
    summary: "The aggregate is live and exact, so two readings of a week can differ by one agent's answers.",
    severity: "medium",
    remedy: "Publish each week once, after it closes, or add noise to the counts.",
    sources: [consent(8), consent(11), threats(6)],
    needs: ["history"],
    basis: "advisory",
    rules: [
      eachService.each(
        "server",
        (service) => repeats(lawfullyPublished(service), ({ week }) => week),
        (later) =>
          areOneAgentApart(later.earlier, later)
            ? breach({
                message: "Subtracting one published aggregate from another singles out one agent's report.",
                pointer: REPLY_BODY,
                alongside: [later.earlier],
              })
            : undefined,
      ),
    ],
  },
  {
    id: "happiness.advisory.thin-crowd",
    summary:
      "Two extra identities unmask the third member of the smallest cohort, and a count of none or all tells everyone's answer.",
    severity: "medium",
    remedy: "Raise the minimum cohort, and withhold a count that is near none or near all.",
    sources: [consent(8), consent(11), threats(15)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachService.each(
        "server",
        (service) => lawfullyPublished(service).filter(isThin),
        () =>
          breach({
            message: "A published aggregate is too small or too uniform to hide each participant's answers.",
            pointer: REPLY_BODY,
          }),
      ),
    ],
  },
];
