import { WireproofError } from "../../base/errors.js";
import { Rejection, type Op, type Values } from "../../contracts/common/vectors/op.js";
import type { Primitives } from "../../crypto/primitives.js";
import { parseJsonBody } from "../../formats/body.js";

const PROTOCOL = 1;

interface OwnAdapter {
  readonly crypto: Primitives;
  readonly ops: readonly Op[];
  /** Input members that the adapter has its own values for, whatever a request says. */
  readonly fixedInput: Values;
}

function reply({ crypto, ops, fixedInput }: OwnAdapter, line: string): Values {
  const { id, op: name, input } = Object(parseJsonBody({ state: "whole", text: line })?.value) as Values;
  if (id === undefined || typeof input !== "object" || input === null)
    throw new Error('is not a request such as {"id":0,"op":"hello","input":{"protocol":1}}');
  if (name === "hello") {
    if ((input as Values)["protocol"] !== PROTOCOL)
      throw new Error(`asks for another protocol than ${PROTOCOL}`);
    return { id, output: { name: `wireproof (${crypto.name})`, ops: ops.map((op) => op.name) } };
  }
  const op = ops.find((each) => each.name === name);
  if (!op) throw new Error("names an op that this adapter does not list");
  try {
    const result = op.run(crypto, { ...input, ...fixedInput });
    return result instanceof Rejection ? { id, reject: result.message } : { id, output: result };
  } catch (cause) {
    throw new Error(`is not an input of ${op.name}; see docs/vector-ops.md`, { cause });
  }
}

/** One reply a request. A malformed request ends it, since a rejection would pass for a verdict. */
export async function* replies(adapter: OwnAdapter, lines: AsyncIterable<string>): AsyncGenerator<string> {
  let number = 0;
  for await (const line of lines) {
    number++;
    if (line.trim() === "") continue;
    try {
      yield `${JSON.stringify(reply(adapter, line.trim()))}\n`;
    } catch (cause) {
      throw new WireproofError("unreadable-input", `standard input:${number}: ${(cause as Error).message}`, {
        cause,
      });
    }
  }
}
