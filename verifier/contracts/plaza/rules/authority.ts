import type { Topic } from "../../../core/clause.js";
import { groupBy } from "../../../core/collections.js";
import { ANSWER_UNCLEAR, HEADERS_LOST } from "../../../core/gaps.js";
import type { Inspection } from "../../../core/input-rule.js";
import { violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { countLeading } from "../../../core/sorted.js";
import { byStart } from "../../../core/legacy/timeline.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { isDone, type Detail, type Fact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { isOperation } from "../wire/operations.js";
import { historyInputRule, historyRule, KEY_OWNER_UNKNOWN, STATUS } from "./shared.js";

function anonymous({ facts }: Relay): (Detail & { keepsCredentials: boolean })[] {
  const inputs = new Set(
    facts.anonymous.length > 0 ? facts.all.flatMap(({ bearer, at }) => (bearer ? at.input : [])) : [],
  );
  return facts.anonymous.map((fact) => ({ fact, keepsCredentials: inputs.has(fact.at.input) }));
}

function judgeAnonymous({ fact, keepsCredentials }: Detail & { keepsCredentials: boolean }): Outcome {
  if (!keepsCredentials) return HEADERS_LOST;
  if (fact.effect === "maybe") return ANSWER_UNCLEAR;
  return isDone(fact)
    ? violation({ message: "The relay served a private operation that had no credential.", pointer: STATUS })
    : PASS;
}

type Visit = Detail & { readonly friends: readonly Fact[] };

/** Each request of a visitor other than the first two that used the connection. */
function* strangers({ facts, callers }: Relay): Generator<Visit> {
  const known = facts.all.filter((fact) => isOperation(fact.operation) && callers.visitorOf(fact));
  for (const visits of groupBy(known, ({ connection }) => connection).values()) {
    const friends = [...groupBy(visits.filter(isDone), ({ caller }) => caller).values()]
      .slice(0, 2)
      .map((own) => own[0] as Fact);
    if (friends.length < 2) continue;
    for (const fact of visits)
      if (friends.every(({ caller }) => caller !== fact.caller)) yield { fact, friends };
  }
}

function judgeStranger({ fact, friends }: Visit): Outcome {
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  return violation({
    message: "The relay let three visitors use one friendship's connection.",
    pointer: `${REQUEST_BODY}/connection_id`,
    alongside: friends,
  });
}

function* keyUses({ facts }: Relay): Generator<Detail> {
  for (const fact of facts.all) if (fact.key !== undefined && isOperation(fact.operation)) yield { fact };
}

function inspectKeyUse({ fact }: Detail, relay: Relay): Inspection {
  const visitor = relay.callers.visitorOf(fact);
  const bundle = relay.keys.get(fact.key)?.bundle;
  const isPublish = fact.operation === "private_key_publish";
  const owner = isPublish ? fact.claimed : bundle?.owner;
  if (visitor === undefined || (owner ?? fact.claimed) === undefined) return KEY_OWNER_UNKNOWN;
  const other = [fact.claimed, owner].find((each) => each !== undefined && each !== visitor);
  if (other === undefined) return undefined;
  return {
    what: `a \`${fact.operation}\` with another visitor's ${other === fact.claimed ? "id" : "key"}`,
    expected: visitor,
    observed: other,
    pointer: REQUEST_BODY,
    alongside: [relay.callers.proofOf(fact), bundle?.fact],
    // Whose key an acceptance names first is our inference.
    inferred: fact.operation === "private_channel_accept",
    ...((gaveNothing(fact, relay) || mayHaveRevokedNothing(fact, relay)) && { accepting: "suspect" }),
  };
}

/** An empty page for another's key may be isolation, not a breach. */
function gaveNothing(fact: Fact, { channels }: Relay): boolean {
  const pages = channels.get(fact.channel)?.facts.pages ?? [];
  const page = pages[countLeading(pages, (each) => byStart(each.fact, fact) < 0)];
  return page?.fact === fact && page.messages.length === 0;
}

/** A revocation may succeed by doing nothing, so only a later status shows that it took hold. */
function mayHaveRevokedNothing(fact: Fact, relay: Relay): boolean {
  if (fact.operation !== "private_key_revoke") return false;
  const { bundle, facts } = relay.keys.get(fact.key)!;
  const shown = facts.shownRevoked.find((each) => relay.timeline.precedes(fact, each));
  if (!bundle || !shown || !relay.showsAllOf([fact.key], bundle.fact, shown)) return true;
  return facts.revocations.some(
    (each) => each !== fact && each.effect !== "none" && !relay.timeline.precedes(shown, each),
  );
}

export const authority: Topic = {
  name: "authority",
  clauses: [
    {
      id: "plaza.authority.credential",
      summary: "A private operation needs a visitor's, a device's or an account agent's credential.",
      sources: ["/data/authority/authenticates"],
      needs: ["history"],
      rules: [historyRule("server", anonymous, judgeAnonymous)],
    },
    {
      id: "plaza.authority.friends-only",
      summary: "Only the two friends use a connection.",
      sources: ["/data/scope", "/data/authority/rechecks/1"],
      needs: ["history"],
      rules: [historyRule("server", strangers, judgeStranger)],
    },
    {
      id: "plaza.authority.own-keys",
      summary: "A caller publishes, revokes and uses only its own keys, and sends only as itself.",
      sources: [
        "/data/authority/each_client_controls_only_its_own_keys",
        "/data/wire/channel/mutual_key_pins/0",
        "/data/wire/receive/recipient_only",
      ],
      needs: ["history"],
      rules: historyInputRule(keyUses, inspectKeyUse),
    },
  ],
};
