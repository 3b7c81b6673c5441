import type { ErrorObject, ValidateFunction } from "ajv";
import { pointerTo, printablePointer, type Member } from "../../../base/members.js";
import type { Flaw } from "../../../contract.js";
import { describe, describeKind } from "./describe.js";

export interface FlawWording {
  /** Such as "an envelope". */
  readonly noun: string;
  /** The contract itself forbids members that it does not list. */
  readonly closed?: boolean;
  /** The value was encrypted, so findings show only kinds. */
  readonly isPrivate?: boolean;
  /** Words a wrong value, where `describe` would show too much. */
  readonly show?: (value: unknown) => string;
}

function expectation({ keyword, params, message, parentSchema }: ErrorObject): string {
  if (keyword === "pattern" && parentSchema?.["description"]) return String(parentSchema["description"]);
  if (keyword === "const") return JSON.stringify(params["allowedValue"]);
  if (keyword === "enum")
    return (params["allowedValues"] as unknown[]).map((each) => JSON.stringify(each)).join(" or ");
  if (keyword === "maxLength") return `at most ${params["limit"]} characters`;
  if (keyword === "minLength") return `at least ${params["limit"]} characters`;
  return (message ?? keyword).replace(/^must (be |match )?/, "").replace("NOT have more than", "at most");
}

export function flawOf(
  error: ErrorObject,
  member: Member,
  { noun, closed, isPrivate, show }: FlawWording,
): Flaw {
  const names = error.instancePath.split("/").slice(1);
  const pointer = printablePointer(pointerTo(member), names);
  const place = names.filter((name) => !/^\d+$/.test(name));
  if (error.keyword === "required") {
    return { what: `${noun} without \`${[...place, error.params["missingProperty"]].join(".")}\``, pointer };
  }
  if (error.keyword === "additionalProperties") {
    return {
      what: `${noun} with a member that the contract does not list`,
      pointer: isPrivate ? pointer : printablePointer(pointer, [String(error.params["additionalProperty"])]),
      inferred: !closed,
    };
  }
  return {
    what: place.length > 0 ? `${noun} with a wrong \`${place.join(".")}\`` : `${noun} of the wrong type`,
    pointer,
    expected: expectation(error),
    observed: (show ?? (isPrivate ? describeKind : describe))(error.data),
  };
}

/** The first flaw that the contract states, or failing that the first that we infer. */
export function worstFlaw(flaws: readonly (Flaw | undefined)[]): Flaw | undefined {
  return flaws.find((flaw) => flaw && !flaw.inferred) ?? flaws.find(Boolean);
}

/** `excuse` says of an error how it weighs less than the schema makes it. */
export function schemaFlaws(
  validate: ValidateFunction,
  member: Member,
  wording: FlawWording,
  excuse?: (error: ErrorObject) => Pick<Flaw, "inferred" | "accepting"> | undefined,
): Flaw[] {
  if (validate(member.value)) return [];
  return (validate.errors ?? []).map((error) => ({ ...flawOf(error, member, wording), ...excuse?.(error) }));
}
