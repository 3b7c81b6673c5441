import type { Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN } from "../../../core/gaps.js";
import { violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { Commit } from "../state/commit.js";
import { isDone, mayHaveLanded, type Detail, type Fact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { acceptances, historyRule, offers, onChannels, sends, STATUS, type Send } from "./shared.js";

/** A request that starts something new with two keys. `isNew` is false if it may be a replay. */
interface KeyUse extends Detail {
  readonly keys: readonly (string | undefined)[];
  readonly isNew: () => boolean;
}

function* keyUses(relay: Relay): Generator<KeyUse> {
  for (const [all, ofChannel] of [
    [offers, "offers"],
    [acceptances, "acceptances"],
  ] as const) {
    for (const { fact, peerKey, channel } of all(relay)) {
      const first = channel.facts[ofChannel].find((each) => mayHaveLanded(each.fact))?.fact ?? fact;
      if (first === fact || !relay.timeline.precedes(first, fact))
        yield { fact, keys: [fact.key, peerKey], isNew: () => true };
    }
  }
  for (const { fact, heading, message } of sends(relay)) {
    const first = message.sends.find((each) => mayHaveLanded(each.fact))?.fact ?? fact;
    if (first !== fact && relay.timeline.precedes(first, fact)) continue;
    yield {
      fact,
      keys: [heading.senderKey, heading.recipientKey],
      isNew: () => Commit.of(relay, message)?.isFirst ?? true,
    };
  }
}

function judgeKeyUse({ fact, keys, isNew }: KeyUse, relay: Relay): Outcome | undefined {
  for (const id of keys) {
    const key = relay.keys.get(id);
    const revocation = key?.revoked.setBefore(fact);
    if (!revocation && !relay.isPast(fact, key?.bundle?.expiresAt)) continue;
    if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
    if (!isNew()) return STATE_UNSEEN;
    return warning({
      message: `The relay took a new \`${fact.operation}\` that uses ${revocation ? "a revoked" : "an expired"} key.`,
      pointer: STATUS,
      alongside: [revocation ?? key?.bundle?.fact],
    });
  }
  return undefined;
}

function judgeRetry({ fact, heading, message }: Send, relay: Relay): Outcome | undefined {
  const revocation = relay.keys.get(heading.senderKey)?.revoked.setBefore(fact);
  const first = message.sends.find((each) => each.heading === heading && isDone(each.fact))?.fact;
  if (!revocation || !first || !relay.timeline.precedes(first, fact)) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  return warning({
    message: "The relay gave a receipt again after the sender's key was revoked.",
    pointer: STATUS,
    alongside: [first, revocation],
  });
}

type Read = Detail & { readonly isEmpty: boolean };

const reads = onChannels(({ facts }): Read[] => {
  const empty = new Set<Fact>(
    facts.pages.flatMap(({ fact, messages }) => (messages.length === 0 ? fact : [])),
  );
  return facts.reads.map((fact) => ({ fact, isEmpty: empty.has(fact) }));
});

function judgeRead({ fact, isEmpty }: Read, { keys }: Relay): Outcome | undefined {
  const revocation = keys.get(fact.key)?.revoked.setBefore(fact);
  if (!revocation) return undefined;
  if (!isDone(fact)) return fact.effect === "none" ? PASS : ANSWER_UNCLEAR;
  if (isEmpty) return ANSWER_UNCLEAR;
  return violation({
    message: "The relay let a revoked key read history.",
    pointer: STATUS,
    alongside: [revocation],
  });
}

export const revocation: Topic = {
  name: "revocation",
  clauses: [
    {
      id: "plaza.key.revoked-or-expired",
      summary: "A revoked or expired key serves no new offer, acceptance or send.",
      sources: [
        "/data/wire/envelope/receipt_replay",
        "/data/wire/public_bundle/maximum_lifetime_days",
        "/data/wire/receive/expiry_scope",
      ],
      needs: ["history"],
      basis: "inferred",
      rules: [historyRule("server", keyUses, judgeKeyUse)],
    },
    {
      id: "plaza.receipt.after-revocation",
      summary: "An exact retry gets no receipt once the sender's key is revoked.",
      sources: ["/data/wire/envelope/receipt_replay"],
      needs: ["history"],
      basis: "inferred",
      rules: [historyRule("server", sends, judgeRetry)],
    },
    {
      id: "plaza.receive.revoked-key",
      summary: "A revoked key reads nothing, through the history reader or otherwise.",
      sources: [
        "/data/wire/receive/revoked_key_or_principal_history_readable",
        "/data/read_only_history/authority/bypasses_revocation_pause_block_or_owner_change",
      ],
      needs: ["history"],
      rules: [historyRule("server", reads, judgeRead)],
    },
  ],
};
