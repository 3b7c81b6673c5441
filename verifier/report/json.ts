import { inert } from "./inert.js";

/** Indented JSON that is safe to print: JSON.stringify alone lets C1 and bidirectional controls through. */
export function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(/[^\n]+/g, inert)}\n`;
}
