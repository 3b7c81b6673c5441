import type { ErrorObject } from "ajv";
import { memoiseLatest } from "../../../base/memoise.js";
import { validate } from "../schemas/request.schema.js";
import type { Call } from "./call.js";
import { DocumentCall } from "./documents.js";

export const schemaErrorsOf: (call: Call) => readonly ErrorObject[] = memoiseLatest((call: Call) => {
  if (!(call instanceof DocumentCall)) return validate(call.body?.value) ? [] : (validate.errors ?? []);
  const name = call.operation === "private_send" ? "envelope" : "bundle";
  validate({ operation: call.operation, [name]: call.request.root?.value });
  return (validate.errors ?? []).filter(({ instancePath }) => instancePath !== "");
});

/** The schema is closed at every level, so a request that fits it holds only the contract's members. */
export function mayHoldStrayMember(call: Call): boolean {
  return schemaErrorsOf(call).length > 0;
}
