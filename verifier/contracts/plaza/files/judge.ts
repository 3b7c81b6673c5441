import type { ErrorObject, ValidateFunction } from "ajv";
import { holdsObject, type Member } from "../../../base/members.js";
import {
  breach,
  isUndecided,
  ourReading,
  PASS,
  Scope,
  type BareDocument,
  type Flaw,
  type Inspection,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import { flawOf, worstFlaw } from "../../common/reading/schema-flaw.js";
import type { FileKind } from "./kinds.js";
import { partsOf, type Part } from "./parts.js";

export type ClientFile = BareDocument & { kind: string; now: number | undefined; profile: PlazaProfile };

export const eachClientFile = new Scope<ClientFile>();

const IMPLIED = ourReading("The contract names this member, and only implies what it must hold.");
const OTHER_CLIENT = ourReading(
  "This format binds the service's own clients, and the profile says that this is another.",
);

/** A flag, a number past its bound or a member's name. Any other value could be a token or a message. */
function isPrintable({ keyword, data }: ErrorObject): boolean {
  return typeof data === "boolean" || ["maximum", "minimum", "additionalProperties"].includes(keyword);
}

/** A schema's `$comment` lists the keywords that the contract states there. The rest are our reading. */
function isStated({ keyword, parentSchema }: ErrorObject): boolean {
  return String(parentSchema?.["$comment"]).split(" ").includes(keyword);
}

/** Many writers put null for an option that they leave out. */
function withoutNulls(member: Member): Member {
  if (!holdsObject(member)) return member;
  return {
    ...member,
    value: Object.fromEntries(Object.entries(member.value).filter(([, each]) => each !== null)),
  };
}

export function fileFlaws(validate: ValidateFunction, member: Member, noun: string): Flaw[] {
  if (validate(member.value)) return [];
  // A failed `if` only repeats the error of its `then`.
  const errors = (validate.errors ?? []).filter(({ keyword }) => keyword !== "if");
  return errors.map((error) => ({
    ...flawOf(error, member, { noun, isPrivate: !isPrintable(error) }),
    inferred: !isStated(error),
  }));
}

function snakeCase(text: string): string {
  return text.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function judge(found: Inspection, { respelt }: Part, { profile }: ClientFile): Outcome {
  if (found === undefined) return PASS;
  if (isUndecided(found)) return found;
  const spell = respelt ? snakeCase : String;
  return breach({
    ...found,
    message: `The client wrote ${spell(found.what)}.`,
    pointer: spell(found.pointer ?? ""),
    given: [found.inferred && IMPLIED, profile.client === "other" && OTHER_CLIENT],
  });
}

/** The client's duty for each thing of one kind that a file holds. */
export function fileRule(
  kind: FileKind,
  inspect: (member: Member, file: ClientFile) => Inspection,
  applies: (member: Member) => boolean = () => true,
): Rule {
  return eachClientFile.each(
    "client",
    (file) =>
      partsOf(file.kind as FileKind, file.value)
        .filter((part) => part.kind === kind && applies(part.member))
        .map((part) => ({ ...part, at: file.at })),
    (part, file) => judge(inspect(withoutNulls(part.member), file), part, file),
  );
}

/** The same for a kind that has a schema. `further` finds what a schema cannot say. */
export function schemaRule(
  kind: FileKind,
  validate: ValidateFunction,
  noun: string,
  ...further: ((member: Member, noun: string, file: ClientFile) => Flaw | undefined)[]
): Rule {
  return fileRule(kind, (member, file) =>
    worstFlaw([...fileFlaws(validate, member, noun), ...further.map((find) => find(member, noun, file))]),
  );
}
