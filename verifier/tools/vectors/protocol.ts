// What an adapter's line means. docs/vectors.md is the protocol's reference.
import { pathPastDepth } from "../../base/schema-problem.js";
import { isRecord } from "../../formats/har.js";
import { parseJson } from "../../crypto/encodings.js";
import type { Answer } from "./result.schema.js";

export const HELLO = { op: "hello", input: { protocol: 1 } };

/** The adapter did not keep to the protocol, which says nothing about its verdict. */
export interface Breach {
  error: string;
  /** It cost a whole timeout, or the adapter is gone for good. */
  stalled?: true;
  /** Set where the previous vector may be the cause: the error as that vector would report it. */
  ifLate?: string;
}

export interface Greeting {
  name: string;
  ops: string[];
}

const DEEPEST = 64;
const LONGEST_QUOTE = 200;

export function clipped(text: string): string {
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
}

export function strayLine(line: string): Breach {
  const shown = clipped(line) || "(an empty line)";
  return { error: `printed a line that is no answer (logs belong on standard error): ${shown}` };
}

export function readAnswer(line: string, id: number): Answer | Breach {
  const message = parseJson(line);
  if (message === undefined && line.startsWith("{"))
    return { error: `printed a line that is not one whole JSON object: ${clipped(line)}` };
  if (!isRecord(message) || !["id", "output", "reject"].some((name) => name in message))
    return strayLine(line);
  if (pathPastDepth(message, DEEPEST)) return { error: `answered with JSON nested past ${DEEPEST} levels` };
  if (message.id !== id) return { error: `answered without the request's id, ${id}: ${clipped(line)}` };

  // Typed languages write the member that they leave unset as null.
  const { output = null, reject = null } = message;
  if (isRecord(output) && reject === null) return { output };
  if (typeof reject === "string" && output === null) return { reject: clipped(reject) };
  return {
    error: `answered without exactly one of "output" (an object) and "reject" (text): ${clipped(line)}`,
  };
}

export function readGreeting(answer: Answer): Greeting | Breach {
  const { name, ops } = answer.output ?? {};
  if (typeof name === "string" && Array.isArray(ops) && ops.every((op) => typeof op === "string"))
    return { name: clipped(name), ops };
  return { error: 'did not answer with {"id":0,"output":{"name":"...","ops":["..."]}}' };
}
