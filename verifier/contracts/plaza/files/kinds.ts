import { isObject } from "../../../base/members.js";

const TOOL_NAME = "plaza_private_chat";

/** Each kind, and the sets of members that only a file of that kind holds together. */
const MARKERS = {
  identity: [["origin", "visitor_id", "token"]],
  "read-request": [["maxMessages", "connectionIds"]],
  "complete-turn": [["jobId", "expectedInputHash"], ["nativeModelResponseObserved"]],
  "native-plan": [
    ["maxRuns", "continuationMode"],
    ["maxRuns", "minimumScheduledRuns"],
  ],
  "native-record-task": [["taskId", "createTool"]],
  "native-record-disabled": [],
  "creation-receipt": [["tool", "instruction_pointer"]],
  "native-rearm": [["intentId", "replaceIntent", "resumeStopped", "maxRuns"]],
  renew: [],
  reopen: [],
  "tool-call": [],
  "client-output": [["local_inbox"], ["local_next_actions"], ["no_work_scope"]],
  "local-inbox": [["unhandled_received_count", "waiting_for_job_count"]],
  "next-actions": [],
  "sdk-package": [],
} satisfies Record<string, string[][]>;

export type FileKind = keyof typeof MARKERS;

export const FILE_KINDS = Object.keys(MARKERS) as readonly FileKind[];

/** A call as the Model Context Protocol carries it, with or without its JSON-RPC wrapper. */
function callsTheTool(value: unknown): boolean {
  return isObject(value) && value["name"] === TOOL_NAME && "arguments" in value;
}

export function fileKindOf(value: unknown): FileKind | undefined {
  if (!isObject(value)) return undefined;
  if (callsTheTool(value) || callsTheTool(value["params"])) return "tool-call";
  const holds = (names: readonly string[]): boolean => names.every((name) => Object.hasOwn(value, name));
  return FILE_KINDS.find((kind) => MARKERS[kind].some(holds));
}
