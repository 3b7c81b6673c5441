// A recording replaces each value that no allow-list keeps. A plug-in that forgot to list one must not accuse for it.
import { isMasked } from "../base/masks.js";
import { follow } from "../base/members.js";
import { lostByRecorder, type Outcome } from "../core/outcome.js";
import { parseJsonBody } from "../formats/body.js";
import type { Exchange } from "../formats/exchange.js";

const POINTER = /^\/(request|response)\/(body|url|headers)(\/.*)?$/;

const REPLACED = lostByRecorder(
  "The recorder replaced the value at issue with a mask or a pseudonym.",
  "Record again with the plug-in, and with this value in its allowList.",
);

function valuesAt(exchange: Exchange, pointer: string): unknown[] {
  const [, side, part, rest = ""] = POINTER.exec(pointer) ?? [];
  const message = side === "request" ? exchange : exchange.reply;
  if (!part || !message) return [];
  if (part === "url") return [...new URLSearchParams(exchange.query).values()];
  if (part === "headers") return [message.headers.get(rest.slice(1).toLowerCase())];
  return [follow(parseJsonBody(message.body)?.value, rest)];
}

/** The outcome, unless it is a breach that points at a value which did not travel. */
export function unlessReplaced(outcome: Outcome, exchange: Exchange): Outcome {
  const values = outcome.kind === "breach" ? valuesAt(exchange, outcome.pointer ?? "") : [];
  return values.some((value) => typeof value === "string" && isMasked(value)) ? REPLACED : outcome;
}
