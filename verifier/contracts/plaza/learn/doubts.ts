import type { Part } from "../../../crypto/layout/part.js";

export function eitherOf(either: Part[], about: string): Part {
  return either.length === 1 ? either[0]! : { either, about };
}

/** A deployment keeps to one alphabet, so this doubt is shared by all its layouts. */
export function aboutSpelling(spellings: readonly (readonly string[])[]): string {
  return `encoding: ${spellings.map((steps) => steps.at(-1) || "text").join(", or ")}`;
}
