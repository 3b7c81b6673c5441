// A flat list of digests, folded back into the contract's shape, so that whole items can be compared.
import { getOrCreate } from "../../core/collections.js";
import { fast } from "../../crypto/fast.js";
import type { Digests } from "./digests.js";

export class Place {
  /** By the step that leads to each: `/name`, `/N` or `#heading-slug`. */
  readonly children = new Map<string, Place>();
  /** Of a plain value, a block, or a whole Markdown text. */
  ownDigest: string | undefined;
  private knownDigest: string | undefined;

  constructor(readonly source: string) {}

  /** Of all that it holds, whatever the order of an object's members. */
  get digest(): string {
    return (this.knownDigest ??=
      this.ownDigest ??
      fast.sha256Hex(JSON.stringify([...this.children].map(([step, { digest }]) => step + digest).sort())));
  }

  get isMarkdown(): boolean {
    return this.ownDigest !== undefined && this.children.size > 0;
  }

  /** An array, or the blocks under one heading. */
  get isList(): boolean {
    return [...this.children.keys()].every((step) => /^\/\d+$/.test(step));
  }
}

export function treeOf(digests: Digests): Place {
  const root = new Place("");
  for (const [source, digest] of Object.entries(digests)) {
    let place = root;
    for (const step of source.split(/(?=[/#])/)) {
      const { children, source: above } = place;
      place = getOrCreate(children, step, () => new Place(above + step));
    }
    place.ownDigest = digest;
  }
  return root;
}
