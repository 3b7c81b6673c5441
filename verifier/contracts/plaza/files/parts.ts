// One file can hold several things to judge: a task record holds a receipt, and an output holds an inbox.
import { childOf, holdsObject, isObject, membersOf, named, type Member } from "../../../base/members.js";
import type { FileKind } from "./kinds.js";

export interface Part {
  readonly kind: FileKind;
  readonly member: Member;
  /** It came from a tool call, whose snake_case names were respelt as the files spell them. */
  readonly respelt?: true;
}

/** The actions whose arguments are bound by the same words as a file's members. */
const RESPELT_ACTIONS = new Map<unknown, FileKind>([
  ["native_plan", "native-plan"],
  ["native_rearm", "native-rearm"],
]);

/** The contract does not say which argument names the action, and `complete_turn` uses `action` for its decision. */
function withOperation(member: Member): Member {
  if (!holdsObject(member) || "operation" in member.value) return member;
  const { action, ...rest } = member.value;
  const isDecision = action === "reply" || action === "no_reply";
  return {
    ...member,
    value: isDecision ? { ...member.value, operation: "complete_turn" } : { ...rest, operation: action },
  };
}

function camelCase(name: string): string {
  return name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

function receiptIn(member: Member, name: string): Part[] {
  const receipt = holdsObject(member) ? childOf(member, name) : undefined;
  return receipt?.value ? [{ kind: "creation-receipt", member: receipt }] : [];
}

function argumentsOf(root: Member): Member {
  const unwrap = (member: Member, name: string): Member =>
    holdsObject(member) && isObject(member.value[name]) ? childOf(member, name) : member;
  return unwrap(unwrap(root, "params"), "arguments");
}

function partsOfCall(root: Member): Part[] {
  const member = withOperation(argumentsOf(root));
  const parts: Part[] = [{ kind: "tool-call", member }, ...receiptIn(member, "creation_receipt")];
  if (!holdsObject(member)) return parts;
  const { operation, ...rest } = member.value;
  if (operation === "renew" || operation === "reopen") parts.push({ kind: operation, member });
  const kind = RESPELT_ACTIONS.get(operation);
  if (kind) {
    const value = Object.fromEntries(Object.entries(rest).map(([name, each]) => [camelCase(name), each]));
    parts.push({ kind, member: { ...member, value }, respelt: true });
  }
  return parts;
}

function partsOfOutput(kind: FileKind, root: Member): Part[] {
  const members = membersOf(root);
  const found = (part: FileKind, name: string): Part[] => {
    const member = named(members, name) ?? (kind === part ? root : undefined);
    return member && member.value !== null ? [{ kind: part, member }] : [];
  };
  return [
    { kind: "client-output", member: root },
    ...found("local-inbox", "local_inbox"),
    ...found("next-actions", "local_next_actions"),
  ];
}

export function partsOf(kind: FileKind, value: unknown): Part[] {
  const root: Member = { name: "", value };
  switch (kind) {
    case "tool-call":
      return partsOfCall(root);
    case "renew":
    case "reopen":
      return [{ kind, member: argumentsOf(root) }];
    case "client-output":
    case "local-inbox":
    case "next-actions":
      return partsOfOutput(kind, root);
    case "native-record-task":
      return [{ kind, member: root }, ...receiptIn(root, "creationReceipt")];
    default:
      return [{ kind, member: root }];
  }
}
