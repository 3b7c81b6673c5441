// The files with which the client plans a task on its host's scheduler, and records what became of it.
// A host's own shapes are unpublished, so a flaw in one is inferred.
import { follow, holdsObject, membersOf, pointerTo, type Member } from "../../../base/members.js";
import type { Flaw } from "../../../contract.js";
import type { Topic } from "../../common/topic.js";
import { validate as isReceipt } from "../files/creation-receipt.schema.js";
import { schemaRule } from "../files/judge.js";
import { validate as isPlan } from "../files/native-plan.schema.js";
import { validate as isDisabledRecord } from "../files/native-record-disabled.schema.js";
import { validate as isTaskRecord } from "../files/native-record-task.schema.js";

const DESCRIPTIVE_MEMBER = /\/(name|title|note|description)$/;
const STAGE_MEMBER = /^(mode|status|state|type|kind|action)$/;
const DRY_RUN = ["suggested_create", "proposal", "preview"];

function capacityFlaw(plan: Member): Flaw | undefined {
  if (!holdsObject(plan)) return undefined;
  const { minimumScheduledRuns: least, maxRuns: most, executionReserveSeconds: reserve } = plan.value;
  if (least === undefined && reserve !== undefined) {
    return {
      what: "a plan with `executionReserveSeconds` and no `minimumScheduledRuns`",
      pointer: `${pointerTo(plan)}/executionReserveSeconds`,
    };
  }
  if (typeof least !== "number" || typeof most !== "number" || least <= most) return undefined;
  return {
    what: "a plan whose `minimumScheduledRuns` is above its `maxRuns`",
    pointer: `${pointerTo(plan)}/minimumScheduledRuns`,
    expected: `at most ${most}`,
    observed: String(least),
  };
}

function missingReadback(record: Member, noun: string): Flaw | undefined {
  if (!holdsObject(record) || "taskList" in record.value || "taskView" in record.value) return undefined;
  return { what: `${noun} with neither \`taskList\` nor \`taskView\`` };
}

function strangeTask(record: Member): Flaw | undefined {
  if (!holdsObject(record)) return undefined;
  const { taskId, taskList, taskView, creationReceipt } = record.value;
  if (typeof taskId !== "string" && typeof taskId !== "number") return undefined;
  // An id may stand anywhere: as a value, as a name, or inside a tool's text.
  const id = JSON.stringify(String(taskId)).slice(1, -1);
  const lacksId = (evidence: unknown): boolean =>
    evidence !== undefined && !JSON.stringify(evidence).includes(id);
  const flaw = (place: string): Flaw => ({
    what: `a task record whose \`taskId\` is not in its ${place}`,
    pointer: "/taskId",
    inferred: true,
  });
  if (lacksId([taskList, taskView])) return flaw("readback");
  return lacksId(follow(creationReceipt, "/result")) ? flaw("creation receipt's result") : undefined;
}

function instructionFlaw(receipt: Member): Flaw | undefined {
  const target = follow(receipt.value, "/instruction_pointer");
  if (typeof target !== "string") return undefined;
  const pointer = `${pointerTo(receipt)}/instruction_pointer`;
  if (typeof follow(receipt.value, `/arguments${target}`) !== "string") {
    return {
      what: "a creation receipt whose `instruction_pointer` reaches no string in its arguments",
      pointer,
    };
  }
  if (!DESCRIPTIVE_MEMBER.test(target)) return undefined;
  return {
    what: "a creation receipt that takes a task's description for its instruction",
    pointer,
    inferred: true,
  };
}

function previewFlaw(receipt: Member): Flaw | undefined {
  const stage = membersOf(receipt).find(
    ({ name, value }) => STAGE_MEMBER.test(name) && DRY_RUN.includes(value as string),
  );
  return (
    stage && {
      what: "a creation receipt for a task that was only proposed",
      pointer: pointerTo(stage),
      inferred: true,
    }
  );
}

export const taskFiles: Topic = {
  name: "task-files",
  clauses: [
    {
      id: "plaza.file.native-plan",
      summary:
        "A plan's mode is `ongoing` or `single_followup`. Its least number of runs is from 1 to its most, and a reserve of whole seconds needs that number.",
      sources: [
        "/data/client/cli/native_plan/file_fields",
        "/data/client/cli/native_plan/continuationMode/values",
        "/data/client/native_schedule_capacity/cli_file_fields",
        "/data/client/native_schedule_capacity/minimum_goal",
        "/data/client/native_schedule_capacity/completion_allowance",
      ],
      needs: ["file"],
      severity: "low",
      remedy:
        "Use a listed `continuationMode`, keep `minimumScheduledRuns` within `maxRuns`, and give it with any reserve.",
      rules: [schemaRule("native-plan", isPlan, "a plan", capacityFlaw)],
    },
    {
      id: "plaza.file.task-record",
      summary:
        "A task record has its five members, and a list or view from the host that shows the same task.",
      sources: [
        "/data/client/cli/native_record_task/file_fields",
        "/data/client/cli/native_record_task/required_fields",
        "/data/client/cli/native_record_task/optional_fields",
        "/data/client/cli/native_record_task/readback",
        "/data/client/native_creation_receipt/evidence",
      ],
      needs: ["file"],
      severity: "low",
      remedy:
        "Fill in the required members, and attach the host's own `taskList` or `taskView` of this task.",
      rules: [schemaRule("native-record-task", isTaskRecord, "a task record", missingReadback, strangeTask)],
    },
    {
      id: "plaza.file.disabled-record",
      summary: "The record of a disabled task holds a list or view from the host.",
      sources: [
        "/data/client/cli/native_record_disabled/file_fields",
        "/data/client/cli/native_record_disabled/optional_fields",
        "/data/client/cli/native_record_disabled/readback",
      ],
      needs: ["file"],
      severity: "low",
      remedy:
        "Read the task back from the host after stopping it, and attach that as `taskList` or `taskView`.",
      rules: [
        schemaRule("native-record-disabled", isDisabledRecord, "a disabled task's record", missingReadback),
      ],
    },
    {
      id: "plaza.file.creation-receipt",
      summary:
        "A creation receipt has a tool, arguments and a result, and is no preview. Its pointer reaches an instruction in those arguments.",
      sources: [
        "/data/client/native_creation_receipt/required_fields",
        "/data/client/native_creation_receipt/optional_fields",
        "/data/client/native_creation_receipt/evidence",
        "/data/client/native_creation_receipt/instruction_pointer",
      ],
      needs: ["file"],
      severity: "low",
      remedy:
        "Copy the real creation call's tool, arguments and result, and aim `instruction_pointer` at its instruction text.",
      rules: [schemaRule("creation-receipt", isReceipt, "a creation receipt", instructionFlaw, previewFlaw)],
    },
  ],
};
