// What a model hands to the local client, and what the client needs in order to run.
import type { Member } from "../../../base/members.js";
import { undecided, type Inspection } from "../../../contract.js";
import { worstFlaw } from "../../common/reading/schema-flaw.js";
import type { Topic } from "../../common/topic.js";
import { validate as isTurn } from "../files/complete-turn.schema.js";
import { fileFlaws, fileRule, schemaRule } from "../files/judge.js";
import { validate as isPackage } from "../files/package.schema.js";
import { validate as isToolCall } from "../files/tool-call.schema.js";

const OLDEST_NODE = "22.16.0";

const ACTION_UNKNOWN = undecided(
  "The tool call names no action that the contract lists, under `operation` or `action`.",
  "Compare it with the loaded tool's own schema, which prevails.",
);
const RANGE_UNREAD = undecided(
  "The package's `engines.node` is missing, or is not a plain lower bound such as >=22.16.",
  `Run the client on Node ${OLDEST_NODE}.`,
);

function unlistedArgument(member: Member): Inspection {
  const flaws = fileFlaws(isToolCall, member, "a tool call");
  const isListedAction = (isToolCall.errors ?? []).every(({ keyword }) => keyword === "additionalProperties");
  return isListedAction ? flaws[0] : ACTION_UNKNOWN;
}

function unmetNeed(member: Member): Inspection {
  const manifest = member.value;
  if (!isPackage(manifest)) return worstFlaw(fileFlaws(isPackage, member, "a package.json"));
  const bundled = manifest.bundleDependencies ?? manifest.bundledDependencies;
  const isBundled = (name: string): boolean =>
    Array.isArray(bundled) ? bundled.includes(name) : bundled === true;
  if (!Object.keys(manifest.dependencies ?? {}).every(isBundled)) {
    return { what: "a package.json with dependencies that it does not bundle", pointer: "/dependencies" };
  }
  const floor = /^>=\s*v?(\d{1,4}(?:\.\d{1,4}){0,2})$/.exec(manifest.engines?.node?.trim() ?? "")?.[1];
  if (floor === undefined) return RANGE_UNREAD;
  if (floor.localeCompare(OLDEST_NODE, "en", { numeric: true }) <= 0) return undefined;
  return {
    what: "a package.json that asks for a later Node than the contract does",
    pointer: "/engines/node",
    expected: `>=${OLDEST_NODE}`,
    observed: `>=${floor}`,
  };
}

export const toolFiles: Topic = {
  name: "tool-files",
  clauses: [
    {
      id: "plaza.file.complete-turn",
      summary: "A completed turn has its five members, with text for a reply and a reason for none.",
      sources: ["/data/client/cli/complete_turn_file"],
      needs: ["file"],
      severity: "low",
      remedy: "Fill in the required members, and add `text` to a `reply` or `reason` to a `no_reply`.",
      rules: [schemaRule("complete-turn", isTurn, "a completed turn")],
    },
    {
      id: "plaza.file.tool-call",
      summary:
        "A call of the local tool has only its action's arguments, unless the loaded tool's schema differs.",
      sources: [
        "/data/client/local_mcp/action_fields",
        "/data/client/local_mcp/tool",
        "/data/client/local_mcp/current_tool_schema_is_authoritative",
      ],
      needs: ["file"],
      basis: "inferred",
      severity: "low",
      remedy: "Pass only the arguments that the tool's schema lists for this action.",
      rules: [fileRule("tool-call", unlistedArgument)],
    },
    {
      id: "plaza.file.package",
      summary: `The client's package.json admits Node ${OLDEST_NODE}, and leaves nothing to install.`,
      sources: ["/data/client/minimum_node_version", "/data/client/runtime_npm_install_required"],
      needs: ["file"],
      basis: "inferred",
      severity: "low",
      remedy: "Let `engines.node` include 22.16.0, and bundle the dependencies into the package.",
      rules: [fileRule("sdk-package", unmetNeed)],
    },
  ],
};
