// An adapter with one mistake, for the demo: it sorts an object's members by building another object.
import { createInterface } from "node:readline";

function sorted(_: string, value: unknown): unknown {
  if (value === Infinity || value === -Infinity) throw new RangeError("a number is not finite");
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function answer(op: string, json: string): object {
  if (op === "hello") return { output: { name: "demo-client", ops: ["canonical-json"] } };
  try {
    return { output: { canonical: Buffer.from(JSON.stringify(JSON.parse(json), sorted)).toString("hex") } };
  } catch (error) {
    return { reject: String(error) };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, op, input } = JSON.parse(line) as { id: number; op: string; input: { json: string } };
  console.log(JSON.stringify({ id, ...answer(op, input.json) }));
}
