/** Steps that are bytes go out as hex. */
export type Steps = Record<string, unknown>;

/** An op takes a vector's input, whose type it states itself, and gives its steps or throws `Reject`. */
export type Op = (input: never) => Steps | Promise<Steps>;
export type Ops = Record<string, Op>;

/** The input breaks the contract. */
export class Reject extends Error {}

export function demand(condition: unknown, reason: string): asserts condition {
  if (!condition) throw new Reject(reason);
}

/** For one library call that refuses by throwing. */
export function orReject<Result>(reason: string, call: () => Result): Result {
  try {
    return call();
  } catch {
    throw new Reject(reason);
  }
}

export function sized<Data extends Uint8Array>(data: Data, length: number, name: string): Data {
  demand(data.length === length, `${name} is not ${length} bytes`);
  return data;
}
