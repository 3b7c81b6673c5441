import type { ValueType } from "./values.js";

export interface Field<Scope> {
  readonly type: ValueType;
  /** The longest lawful value, where that is more than a line. */
  readonly longest?: number;
  /** Anything but text or a number counts as missing. */
  read(scope: Scope): unknown;
}

/** What one contract's layouts may name. */
export interface Vocabulary<Scope> {
  readonly fields: ReadonlyMap<string, Field<Scope>>;
  /** What may stand in `$layout(argument)`. */
  readonly arguments: readonly string[];
  /** The scope in which a layout is rendered when another mentions it. */
  enter(layout: string, argument: string | undefined, scope: Scope): Scope;
  /** The SHA-256 of a layout's bytes in hex, where the scope holds that in place of its values. */
  knownDigest(layout: string, scope: Scope): string | undefined;
}
