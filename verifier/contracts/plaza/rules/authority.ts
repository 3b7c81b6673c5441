import { groupBy } from "../../../base/collections.js";
import {
  ANSWER_UNCLEAR,
  breach,
  EXACT_BYTES,
  GUARDED,
  isDone,
  isUndecided,
  lostByRecorder,
  mayHaveLanded,
  type Claim,
  type Inspection,
  type Outcome,
} from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { isAnonymous, type PlazaEvent } from "../events.js";
import type { Detail, Publication } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { isOperation } from "../wire/operations.js";
import {
  ENVELOPE,
  historyInputRule,
  historyRule,
  judgeRefusal,
  KEY_OWNER_UNKNOWN,
  NAMES_AUTHORITY,
} from "./shared.js";

const CREDENTIALS_REMOVED = lostByRecorder(
  "No request of the input shows a credential, so its recorder may have removed them all.",
  "Keep the Authorization header, or a pseudonym for it.",
);

const TOKEN_MASKED = lostByRecorder(
  "The recorder wrote one mask for every token, so nothing shows who made a request.",
  "Give each token a pseudonym of its own, as wireproof record does.",
);

function anonymous({ events }: Relay): Detail[] {
  return events.all.filter(isAnonymous).map((event) => ({ event }));
}

function judgeAnonymous({ event }: Detail, { callers }: Relay): Outcome {
  const { effect, status, code = "" } = event;
  if (!callers.hasTokensBeside(event)) return CREDENTIALS_REMOVED;
  if (effect === "done")
    return breach({
      message: "The relay served a private operation that had no credential.",
      pointer: "/request/headers/authorization",
    });
  return effect === "none" && (status === 401 || status === 403 || NAMES_AUTHORITY.test(code))
    ? GUARDED
    : ANSWER_UNCLEAR;
}

type Visit = Detail & { readonly friends: readonly PlazaEvent[]; readonly pinned?: Publication };

/** Each request by, and each offer to, a visitor other than the first two that used the connection. */
function* strangers({ events, callers, keys }: Relay): Generator<Visit> {
  const known = events.all.filter((event) => isOperation(event.kind) && callers.visitorOf(event));
  for (const visits of groupBy(known, ({ connection }) => connection).values()) {
    const firstTwo = new Map([...groupBy(visits.filter(isDone), callers.callerOf)].slice(0, 2));
    const friends = [...firstTwo.values()].map((own) => own[0] as PlazaEvent);
    if (friends.length < 2) continue;
    for (const event of visits) {
      const peer = event.kind === "private_channel_offer" && keys.get(event.data.terms?.peerKey)?.bundle;
      if (!firstTwo.has(callers.callerOf(event) as string)) yield { event, friends };
      else if (peer && peer.owner && !firstTwo.has(peer.owner) && !event.data.terms?.isDiverted)
        yield { event, friends, pinned: peer };
    }
  }
}

function judgeStranger({ event, friends, pinned }: Visit): Outcome {
  if (!isDone(event)) return judgeRefusal(event);
  if (pinned && !pinned.isServed)
    return breach({
      message: "The relay took an offer that pins the key of a visitor outside the friendship.",
      pointer: `${REQUEST_BODY}/peer_key_id`,
      alongside: [pinned.event, ...friends],
      isSurplus: true,
    });
  return breach({
    message: "The relay let three visitors use one friendship's connection.",
    pointer: `${REQUEST_BODY}/connection_id`,
    alongside: [pinned?.event, ...friends],
    isSurplus: true,
    // A friend who makes no request is known only by the id in a reply, which a sanitiser may have replaced.
    given: [pinned && EXACT_BYTES],
  });
}

function* keyUses({ events, callers, ownerOf }: Relay): Generator<Detail> {
  for (const event of events.all) {
    // The request that tells whose a token is cannot disagree with that.
    const isProof = callers.proofOf(event) === event && callers.visitorOf(event) === ownerOf(event.key);
    if (event.key !== undefined && isOperation(event.kind) && !isProof) yield { event };
  }
}

function keyUseFlaw({ event }: Detail, { callers, keys }: Relay): Inspection {
  const { kind, claimed, data } = event;
  const [visitor, proof] = [callers.visitorOf(event), callers.proofOf(event)];
  const bundle = keys.get(event.key)?.bundle;
  const owner = kind === "private_key_publish" ? claimed : bundle?.owner;
  if (callers.isMasked(event)) return TOKEN_MASKED;
  if (event.credential.isLost && !callers.hasTokensBeside(event)) return CREDENTIALS_REMOVED;
  if (visitor === undefined || (owner ?? claimed) === undefined) return KEY_OWNER_UNKNOWN;
  const other = [claimed, owner].find((each) => each !== undefined && each !== visitor);
  if (other === undefined) return undefined;
  const [idPointer, keyPointer] = data.sent
    ? [`${ENVELOPE}/sender_id`, `${ENVELOPE}/sender_key_id`]
    : [`${REQUEST_BODY}/bundle/visitor_id`, `${REQUEST_BODY}/key_id`];
  return {
    what: `a \`${kind}\` with another visitor's ${other === claimed ? "id" : "key"}`,
    expected: other === claimed ? visitor : `a key of ${visitor}`,
    observed: other === claimed ? other : `a key of ${other}`,
    pointer: other === claimed ? idPointer : keyPointer,
    alongside: [proof, bundle?.event],
    given: [callers.oneAgentBehind(event)],
    // Whose key an acceptance names first is our inference.
    inferred: kind === "private_channel_accept",
    // An empty page for another's key may be isolation, not a breach.
    ...(data.page?.items.length === 0 && { accepting: "suspect" }),
  };
}

/** A revocation may succeed by doing nothing. It took hold if a later status shows the key revoked, and no other did that. */
function tookHold(event: PlazaEvent, { keys, history }: Relay): Claim | undefined {
  const { bundle, events } = keys.get(event.key)!;
  const shown = events.shownRevoked.find((each) => history.before(event, each));
  if (!bundle || !shown) return undefined;
  const others = events.revocations.filter((each) => each !== event && mayHaveLanded(each));
  const stretch = { callers: [bundle.owner], from: bundle.event, to: shown };
  return history.sees(stretch) ? history.none(others, stretch) : undefined;
}

function relaysFlaw(use: Detail, relay: Relay): Inspection {
  const flaw = keyUseFlaw(use, relay);
  if (!flaw || isUndecided(flaw) || use.event.kind !== "private_key_revoke") return flaw;
  const harm = tookHold(use.event, relay);
  return harm ? { ...flaw, given: [...(flaw.given ?? []), harm] } : { ...flaw, accepting: "suspect" };
}

const [clientsKeyUse] = historyInputRule(keyUses, keyUseFlaw);
const [, relaysKeyUse] = historyInputRule(keyUses, relaysFlaw);

export const authority: Topic = {
  name: "authority",
  clauses: [
    {
      id: "plaza.authority.credential",
      summary: "A private operation needs a visitor's, a device's or an account agent's credential.",
      sources: ["/data/authority/authenticates"],
      needs: ["history"],
      severity: "high",
      remedy:
        "Authenticate every `private_` operation before dispatching it, and refuse one with no credential.",
      rules: [historyRule("server", anonymous, judgeAnonymous)],
    },
    {
      id: "plaza.authority.friends-only",
      summary: "Only the two friends use a connection.",
      sources: ["/data/scope", "/data/authority/rechecks/1"],
      needs: ["history"],
      severity: "high",
      remedy: "Check on every operation that the caller is one of the connection's two friends.",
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
      severity: "high",
      remedy: {
        client: "Use the visitor id and key ids that belong to the credential that you send.",
        server:
          "Check that the credential's visitor owns each key and sender id that the request names as its own.",
      },
      readings: [
        "One `Authorization` token is one agent: the visitor as whom it succeeded in the most operations, or else most often. An agent may have many tokens. A masked token names nobody, and one of plain words or under 24 characters counts in its own input only.",
        "A token is taken for a made-up mask if it is the only one in its input and acts for several visitors. One of 24 characters or more must succeed at that. A finding is unproven if it rests on a lone short token being one agent's.",
      ],
      rules: [clientsKeyUse, relaysKeyUse],
    },
  ],
};
