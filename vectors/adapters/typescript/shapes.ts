// Checks of parsed JSON. A check returns false or throws `Reject` when the value does not fit.
import { parse } from "./canonical.js";
import { demand } from "./op.js";
import { decode, epochMs } from "./spelling.js";

export type Check = (value: unknown) => boolean;
export type Members = Record<string, Check>;

export function parseAs<Value>(shape: Check, json: string): Value {
  const value = parse<Value>(json);
  demand(shape(value), "the value is malformed");
  return value;
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function members(required: Members, optional: Members = {}): Check {
  // A Map, so that a member called "constructor" finds no check.
  const allowed = new Map(Object.entries({ ...required, ...optional }));
  return (value) => {
    demand(isObject(value), "not an object");
    for (const name of Object.keys(required)) demand(Object.hasOwn(value, name), `${name} is missing`);
    for (const [name, member] of Object.entries(value)) {
      const check = allowed.get(name);
      demand(check, "a member is unknown");
      demand(check(member), `${name} is malformed`);
    }
    return true;
  };
}

function stringWhere(fits: (value: string) => boolean): Check {
  return (value) => typeof value === "string" && fits(value);
}

export const oneOf = (...words: string[]): Check => stringWhere((value) => words.includes(value));
export const matching = (pattern: RegExp): Check => stringWhere((value) => pattern.test(value));
export const time: Check = stringWhere((value) => Number.isFinite(epochMs(value)));
export const boolean: Check = (value) => typeof value === "boolean";

export function integer(least: number, most: number): Check {
  return (value) => typeof value === "number" && Number.isInteger(value) && least <= value && value <= most;
}

/** Spreading counts code points, where `length` would count UTF-16 units. */
export function text(mostScalars: number): Check {
  return stringWhere((value) => [...value].length <= mostScalars && wellFormed(value));
}

/** No lone surrogate in any name or string, at any depth. */
export function wellFormed(value: unknown): boolean {
  if (typeof value === "string") return !/\p{Surrogate}/u.test(value);
  return typeof value !== "object" || value === null || Object.entries(value).flat().every(wellFormed);
}

export function base64url(leastBytes: number, mostBytes: number): Check {
  return stringWhere((value) => integer(leastBytes, mostBytes)(decode(value, "base64url").length));
}
