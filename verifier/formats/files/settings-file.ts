import { hash } from "node:crypto";
import type { ValidateFunction } from "ajv";
import type { WireproofError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { asSaved } from "../../base/members.js";
import { describePath, pathPastDepth, schemaProblem, type Path } from "../../base/schema-problem.js";
import { canonicalJson } from "../../crypto/canonical-json.js";
import { inputError } from "../input-error.js";
import { readText } from "./whole-file.js";
import type { YamlDocument } from "./yaml-document.js";

export interface Settings<Value> {
  readonly value: Value;
  /** For what a schema cannot check: `file:line: path problem`. The problem must not quote the value. */
  mistake(path: Path, problem: string): WireproofError;
}

export type Validator<Value> = ((value: unknown) => value is Value) & Pick<ValidateFunction, "errors">;

/** Loads a YAML or JSON file, or takes an object, which messages then call `label`. */
export async function loadSettings<Value extends object>(
  source: string | Value,
  validate: Validator<Value>,
  label: string,
): Promise<Settings<Value>> {
  const name = typeof source === "string" ? source : label;
  const { value, lineOf }: YamlDocument =
    typeof source === "string"
      ? (await import("./yaml-document.js")).parseYaml(name, readTyped(source))
      : { value: source, lineOf: () => undefined };
  const mistake = (path: Path, problem: string): WireproofError =>
    inputError(name, `${describePath(path)} ${problem}`, lineOf(path));

  const tooDeep = pathPastDepth(value, LIMITS.settingsDepth);
  if (tooDeep)
    throw mistake(
      tooDeep.slice(0, 3),
      `holds itself, or nests past the limit of ${LIMITS.settingsDepth} levels`,
    );
  if (validate(value)) return { value, mistake };
  const { path, problem } = schemaProblem(validate.errors![0]!);
  throw mistake(path, problem);
}

/** Of the canonical JSON, so that comments, order and line ends do not change it. */
export function digestOfSettings(value: object): string {
  return hash("sha256", canonicalJson(asSaved(value)));
}

/** The text of a file that a person may have typed or saved. */
export function readTyped(path: string): string {
  const text = readText(path);
  if (/^\s*-----BEGIN /.test(text)) throw inputError(path, "is a PEM or OpenSSH key, not YAML or JSON");
  // YAML 1.2 section 5.4 counts a lone CR as a line break; the library does not.
  return text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
}
