// A value at a stated bound is lawful. A relay has many reasons to refuse, so the proof must leave only the bound.
import { groupBy } from "../../../base/collections.js";
import { MINUTE_MS } from "../../../base/time.js";
import {
  ANSWER_UNCLEAR,
  breach,
  derived,
  EXACT_BYTES,
  isDone,
  PASS,
  type Claim,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import {
  CIPHERTEXT_BYTES,
  LARGEST_PAGE_SIZE,
  LAST_SEQUENCE,
  LONGEST_LIFE_MS,
} from "../constructions/constants.js";
import type { Data, PlazaEvent, Paging } from "../events.js";
import type { Detail } from "../state/event-index.js";
import { acrossParts, type Relay } from "../state/relay.js";
import { earliestOnly, historyRule, NAMES_AUTHORITY } from "./shared.js";

const NAMES_SIGNATURE = /SIGNATURE|PROOF/;
const NAMES_BOUND = /LIFETIME|TTL|EXPIRY|TOO_(LONG|LARGE|SHORT|SMALL)|SIZE|LENGTH/;
const NAMES_FORM = /^$|INVALID|MALFORMED|BAD_|SCHEMA|VALIDATION|CURSOR|RANGE|PAGE_LIMIT/;
/** Far enough to show that the relay does not mind a cursor past its last message. */
const FAR_CURSOR = 2n ** 31n;

const pagingIn = ({ page, misjudged }: Data): Paging | undefined => page ?? misjudged;

function lifeIn({ sent, bundles }: Data): readonly [start: number, end: number] {
  const { expiresAt = NaN } = sent?.heading ?? bundles?.[0] ?? {};
  return [sent?.heading.sentAt ?? bundles?.[0]?.createdAt ?? NaN, expiresAt];
}

function lives(milliseconds: number): (data: Data) => boolean {
  return (data) => lifeIn(data)[0] + milliseconds === lifeIn(data)[1];
}

type Bound = readonly [what: string, kind: string, isAt: (data: Data) => boolean];

const BOUNDS: readonly Bound[] = [
  ["a `limit` of 1", "private_receive", (data) => pagingIn(data)?.limit === 1],
  ["a `limit` of 50", "private_receive", (data) => pagingIn(data)?.limit === LARGEST_PAGE_SIZE],
  ["the greatest `after_seq`", "private_receive", (data) => pagingIn(data)?.after === LAST_SEQUENCE],
  ["the shortest ciphertext", "private_send", ({ sent }) => sent?.heading.size === CIPHERTEXT_BYTES.least],
  ["the longest ciphertext", "private_send", ({ sent }) => sent?.heading.size === CIPHERTEXT_BYTES.most],
  ["an envelope that lives exactly 24 hours", "private_send", lives(LONGEST_LIFE_MS.envelope)],
  ["a bundle that lives exactly 30 days", "private_key_publish", lives(LONGEST_LIFE_MS.bundle)],
];

interface AtBound extends Detail {
  readonly what: string;
  /** The requests that the relay took from the same caller, on the same route. */
  readonly taken: readonly PlazaEvent[];
  readonly namesBadSignatures: boolean;
}

function routeOf({ kind, credential, claimed, connection, channel, key, data }: PlazaEvent): string {
  const { heading: to } = data.sent ?? {};
  const envelope = to && [to.connection, to.channel, to.recipient, to.recipientKey, to.round];
  return [
    credential.bearer,
    claimed,
    connection,
    channel,
    kind !== "private_key_publish" && key,
    envelope,
  ].join();
}

function firstTaken([, kind, isAt]: Bound, relay: Relay): PlazaEvent | undefined {
  return relay.each(kind).find((event) => isDone(event) && isAt(event.data) && relay.owns(event));
}

/** The first request at the bound that was taken passes it. */
function passRules(bound: Bound): Rule[] {
  const taken = (relay: Relay): Detail[] => {
    const event = firstTaken(bound, relay);
    return event ? [{ event }] : [];
  };
  return earliestOnly(historyRule("server", taken, () => PASS));
}

const takenBounds = acrossParts((relays) => {
  const taken = new Set<Bound>();
  for (const relay of relays) for (const bound of BOUNDS) if (firstTaken(bound, relay)) taken.add(bound);
  return taken;
});

/** For each bound at which no request was taken, those that were called malformed. */
function* atBounds(relay: Relay): Generator<AtBound> {
  const { events } = relay;
  for (const bound of BOUNDS) {
    const [what, kind, isAt] = bound;
    const all = relay.each(kind);
    const refused = all.filter(({ data }) => data.misjudged && isAt(data));
    if (refused.length === 0 || firstTaken(bound, relay) || takenBounds(relay).has(bound)) continue;
    const routes = groupBy(all.filter(isDone), routeOf);
    const namesBadSignatures = events.all.some(({ code = "" }) => NAMES_SIGNATURE.test(code));
    for (const event of refused)
      yield { event, what, taken: routes.get(routeOf(event)) ?? [], namesBadSignatures };
  }
}

/** Neither its signature, its id nor its times explain why a bundle or an envelope was refused. */
function isSoundArtifact({ event, namesBadSignatures }: AtBound, relay: Relay): Claim | undefined {
  const { code = "", status, data, key, channel } = event;
  const [start, end] = lifeIn(data);
  const uses = data.sent
    ? relay.events.messages
        .get(data.sent.heading.id)
        ?.flatMap(({ sends, deliveries }) => [...sends, ...deliveries])
    : relay.keys.get(key)?.events.publications;
  const isSigned =
    !NAMES_SIGNATURE.test(code) && (namesBadSignatures || status === 413 || NAMES_BOUND.test(code));
  // The contract does not say whether an envelope may outlive its channel.
  const fits = !data.sent || end <= (relay.channels.get(channel)?.expiresAt ?? -Infinity);
  const [begun, isFresh] = [
    relay.isPast(event, start),
    relay.isBefore(event, Math.min(start + MINUTE_MS, end)),
  ];
  return isSigned && fits && uses?.length === 1 && begun && isFresh
    ? derived(true, begun, isFresh)
    : undefined;
}

function judgeBound(occasion: AtBound, relay: Relay): Outcome {
  const { event, what, taken } = occasion;
  const { history } = relay;
  const { after = 0n } = event.data.misjudged as Paging;
  const least = after < FAR_CURSOR ? after : FAR_CURSOR;
  const twins = taken.filter(({ data }) => (data.page?.after ?? 0n) >= least);
  const [earlier, later] = [twins[0], twins.at(-1)];
  const [since, until] = [earlier && history.before(earlier, event), later && history.before(event, later)];
  const isSound = event.kind === "private_receive" || isSoundArtifact(occasion, relay);
  const { code = "" } = event;
  const blamesForm = (NAMES_FORM.test(code) || NAMES_BOUND.test(code)) && !NAMES_AUTHORITY.test(code);
  if (!since || !until || !isSound || after > LAST_SEQUENCE || !blamesForm) return ANSWER_UNCLEAR;
  return breach({
    message: `The relay refused ${what} as malformed, and took like requests before and after.`,
    observed: event.code,
    pointer: STATUS,
    alongside: [later],
    given: [since, until, isSound !== true && isSound, EXACT_BYTES],
  });
}

export const bounds: Topic = {
  name: "bounds",
  clauses: [
    {
      id: "plaza.request.bounds",
      summary: "A limit, cursor, ciphertext or lifetime at its stated bound is not refused as malformed.",
      sources: [
        "/data/wire/receive/maximum_limit",
        "/data/wire/receive/after_seq",
        "/data/schemas/anyOf/6",
        "/data/wire/envelope/maximum_lifetime_hours",
        "/data/wire/public_bundle/maximum_lifetime_days",
      ],
      needs: ["history"],
      severity: "medium",
      remedy: "Treat each stated minimum and maximum as allowed, and compare a cursor as a 64-bit integer.",
      readings: [
        "A refusal counts only if it blames the request's form, the relay took like requests before and after, and it never took one at that bound.",
      ],
      rules: [...BOUNDS.flatMap(passRules), historyRule("server", atBounds, judgeBound)],
    },
  ],
};
