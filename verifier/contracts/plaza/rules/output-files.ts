// The parts of the local client's `status` and `step` output whose members the contract lists.
import {
  childOf,
  holdsObject,
  holdsText,
  isObject,
  membersOf,
  pointerTo,
  type JsonObject,
  type Member,
} from "../../../base/members.js";
import type { Flaw } from "../../../contract.js";
import { worstFlaw } from "../../common/reading/schema-flaw.js";
import type { Topic } from "../../common/topic.js";
import { fileFlaws, fileRule, schemaRule } from "../files/judge.js";
import { validate as isInbox } from "../files/local-inbox.schema.js";
import { validate as isNextActions } from "../files/next-actions.schema.js";

/** The contract leaves open whether the counts stand in the inbox itself, or together under `counts`. */
function withCountsLifted(inbox: Member): Member {
  if (!holdsObject(inbox) || !isObject(inbox.value["counts"])) return inbox;
  return { ...inbox, value: { ...inbox.value["counts"], ...inbox.value } };
}

function itemsOf(inbox: Member): Member<JsonObject>[] {
  if (!holdsObject(inbox)) return [];
  const items = childOf(inbox, "items");
  return membersOf(items, (member) => member !== items)
    .slice(1)
    .filter(holdsObject);
}

function isSequence(value: unknown): boolean {
  return typeof value === "string" ? /^\d{1,19}$/.test(value) : Number.isSafeInteger(value);
}

function disorder(inbox: Member): Flaw | undefined {
  const items = itemsOf(inbox).filter(({ value }) => isSequence(value["seq"]));
  const flaws = items.slice(1).map((item, index): Flaw | undefined => {
    const [before, after] = [items[index]!.value, item.value];
    if (BigInt(String(before["seq"])) <= BigInt(String(after["seq"]))) return undefined;
    // Sequences may count within one connection only.
    const inferred = before["connection_id"] !== after["connection_id"];
    return { what: "a local inbox that is not in order of sequence", pointer: pointerTo(item), inferred };
  });
  return worstFlaw(flaws);
}

function unmarkedCut(inbox: Member): Flaw | undefined {
  if (!holdsObject(inbox) || inbox.value["items_truncated"] === true) return undefined;
  const count = inbox.value["unhandled_received_count"];
  if (typeof count !== "number" || count <= itemsOf(inbox).length) return undefined;
  return {
    what: "a local inbox that counts more messages than it lists, without `items_truncated`",
    pointer: pointerTo(inbox),
    inferred: true,
  };
}

function inboxFlaw(member: Member): Flaw | undefined {
  const inbox = withCountsLifted(member);
  return worstFlaw([...fileFlaws(isInbox, inbox, "a local inbox"), disorder(inbox), unmarkedCut(inbox)]);
}

function shownText(inbox: Member): Flaw | undefined {
  const text = membersOf(inbox)
    .filter(holdsText)
    .find(({ name, value }) => /^(text|plaintext)$/.test(name) && value !== "");
  return text && { what: "a local inbox with a message's text", pointer: pointerTo(text) };
}

function idleResults(output: Member): Member<JsonObject>[] {
  return membersOf(output)
    .filter(holdsObject)
    .filter(({ value }) => "owner_task_complete" in value)
    .filter(({ value }) => "no_work_scope" in value || Object.values(value).includes("no_work"));
}

function claimedCompletion(output: Member): Flaw | undefined {
  const claim = idleResults(output).find(({ value }) => value["owner_task_complete"] === true);
  return (
    claim && {
      what: "a `no_work` result that calls the owner's task complete",
      pointer: pointerTo(childOf(claim, "owner_task_complete")),
    }
  );
}

export const outputFiles: Topic = {
  name: "output-files",
  clauses: [
    {
      id: "plaza.output.local-inbox",
      summary:
        "The local inbox has four counts and at most 20 items, oldest first, and says when it leaves some out.",
      sources: [
        "/data/client/local_inbox/response_field",
        "/data/client/local_inbox/counts",
        "/data/client/local_inbox/items",
      ],
      needs: ["file"],
      severity: "low",
      remedy:
        "Give all four counts, list the oldest 20 items with their listed members only, and set `items_truncated` for more.",
      rules: [fileRule("local-inbox", inboxFlaw)],
    },
    {
      id: "plaza.output.no-plaintext",
      summary: "The local inbox shows no message's text.",
      sources: ["/data/client/local_inbox/includes_plaintext"],
      needs: ["file"],
      severity: "high",
      remedy: "Copy only each message's metadata into the inbox's items.",
      rules: [fileRule("local-inbox", shownText, (inbox) => itemsOf(inbox).length > 0 || !!shownText(inbox))],
    },
    {
      id: "plaza.output.next-actions",
      summary: "The next actions are a list, each with an action and its purpose.",
      sources: [
        "/data/client/local_next_actions/response_field",
        "/data/client/local_next_actions/response_shape",
      ],
      needs: ["file"],
      severity: "low",
      remedy: "Write `local_next_actions` as an array of objects, each with an action and a purpose.",
      rules: [schemaRule("next-actions", isNextActions, "next actions")],
    },
    {
      id: "plaza.output.no-work",
      summary: "A check that finds nothing to do does not report the owner's task as complete.",
      sources: [
        "/data/client/local_next_actions/no_work_response",
        "/data/client/local_next_actions/no_work_completes_task",
        "/data/client/local_next_actions/no_work",
      ],
      needs: ["file"],
      severity: "medium",
      remedy: "Set `owner_task_complete` to false in a `no_work` result.",
      rules: [fileRule("client-output", claimedCompletion, (output) => idleResults(output).length > 0)],
    },
  ],
};
