// A 200 may hold an error, and the contract gives errors no shape.
import { isObject, type JsonObject } from "../../../core/reading/members.js";

export const CODE_FORM = /^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$/;

const WRAPPERS = ["data", "result", "response", "body", "payload", "output"];
const ERROR_NAME = /^(errors?|err|is_?error|err(or)?_?code)$/i;
const STATUS_NAME = /^((http_?)?status(_?code)?|code|type|kind|outcome|result)$/i;
const FAILURE = /^(error|fail(ed|ure)?|rejected|refused|denied|[45]\d\d)$/i;
const SUCCESS = /(^|_)(ok|success)$|^(0|2\d\d)$/i;
const REMARK_NAME = /code$|^(message|msg|details?|reason|title|type|status|hint|(request|trace)_?id)$/i;

/** The reply, and whatever it merely wraps. */
export function layersOf(value: unknown): JsonObject[] {
  if (!isObject(value)) return [];
  const layers = [value];
  for (const name of WRAPPERS) if (Object.hasOwn(value, name)) layers.push(...layersOf(value[name]));
  return layers;
}

function isSet(signal: unknown): boolean {
  if (typeof signal === "object" && signal !== null) return Object.keys(signal).length > 0;
  return Boolean(signal) && !SUCCESS.test(String(signal));
}

export function signalsError(layer: JsonObject): boolean {
  return Object.entries(layer).some(
    ([name, value]) =>
      (ERROR_NAME.test(name) && isSet(value)) ||
      (/^(ok|success)$/i.test(name) && value === false) ||
      (STATUS_NAME.test(name) && typeof value !== "object" && FAILURE.test(String(value))),
  );
}

/** An unfamiliar code with no result beside it may name a refusal or a success. */
export function isBareCode(layers: readonly JsonObject[]): boolean {
  const said: unknown[] = [];
  for (const layer of layers) {
    for (const [name, value] of Object.entries(layer)) {
      if (value === null || value === false || layers.includes(value as JsonObject)) continue;
      if (!REMARK_NAME.test(name)) return false;
      said.push(value);
    }
  }
  const isCode = (value: unknown): boolean =>
    (typeof value === "number" || (typeof value === "string" && CODE_FORM.test(value))) && isSet(value);
  return said.some(isCode);
}
