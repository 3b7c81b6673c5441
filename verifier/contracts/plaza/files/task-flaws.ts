// What the schemas of the scheduling files cannot say. A host's own shapes are unpublished, so a flaw in one is inferred.
import type { Flaw } from "../../../core/input-rule.js";
import { follow, holdsObject, membersOf, pointerTo, type Member } from "../../../core/reading/members.js";

const DESCRIPTIVE_MEMBER = /\/(name|title|note|description)$/;
const STAGE_MEMBER = /^(mode|status|state|type|kind|action)$/;
const DRY_RUN = ["suggested_create", "proposal", "preview"];

export function capacityFlaw(plan: Member): Flaw | undefined {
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

export function missingReadback(record: Member, noun: string): Flaw | undefined {
  if (!holdsObject(record) || "taskList" in record.value || "taskView" in record.value) return undefined;
  return { what: `${noun} with neither \`taskList\` nor \`taskView\`` };
}

export function strangeTask(record: Member): Flaw | undefined {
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

export function instructionFlaw(receipt: Member): Flaw | undefined {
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

export function previewFlaw(receipt: Member): Flaw | undefined {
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
