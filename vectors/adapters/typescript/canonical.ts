// Agent Happiness's canonical JSON.
import { demand, orReject } from "./op.js";
import { type Bytes, utf8 } from "./spelling.js";

export const parse = <Value = unknown>(text: string): Value => orReject("not JSON", () => JSON.parse(text));

export const canonical = (value: unknown): Bytes => utf8(write(value));

function write(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(write).join(",")}]`;
  if (typeof value === "object" && value !== null) {
    // Written member by member: a sorted copy of the object would put integer-like keys first again.
    const sorted = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
    return `{${sorted.map(([name, member]) => `${write(name)}:${write(member)}`).join(",")}}`;
  }
  demand(typeof value !== "number" || Number.isFinite(value), "a number is not finite");
  return JSON.stringify(value);
}
