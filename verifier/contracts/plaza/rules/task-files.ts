// The files with which the client plans a task on its host's scheduler, and records what became of it.
import type { Topic } from "../../../core/clause.js";
import { worstFlaw } from "../../../core/reading/schema-flaw.js";
import { validate as isReceipt } from "../files/creation-receipt.schema.js";
import { fileFlaws, fileRule } from "../files/judge.js";
import { validate as isPlan } from "../files/native-plan.schema.js";
import { validate as isDisabledRecord } from "../files/native-record-disabled.schema.js";
import { validate as isTaskRecord } from "../files/native-record-task.schema.js";
import {
  capacityFlaw,
  instructionFlaw,
  missingReadback,
  previewFlaw,
  strangeTask,
} from "../files/task-flaws.js";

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
      rules: [
        fileRule("native-plan", (plan) =>
          worstFlaw([...fileFlaws(isPlan, plan, "a plan"), capacityFlaw(plan)]),
        ),
      ],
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
      rules: [
        fileRule("native-record-task", (record) =>
          worstFlaw([
            ...fileFlaws(isTaskRecord, record, "a task record"),
            missingReadback(record, "a task record"),
            strangeTask(record),
          ]),
        ),
      ],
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
      rules: [
        fileRule("native-record-disabled", (record) =>
          worstFlaw([
            ...fileFlaws(isDisabledRecord, record, "a disabled task's record"),
            missingReadback(record, "a disabled task's record"),
          ]),
        ),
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
      rules: [
        fileRule("creation-receipt", (receipt) =>
          worstFlaw([
            ...fileFlaws(isReceipt, receipt, "a creation receipt"),
            instructionFlaw(receipt),
            previewFlaw(receipt),
          ]),
        ),
      ],
    },
  ],
};
