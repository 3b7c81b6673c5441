/**
 * What a contract's rules read, and so what a recording must keep. Any other value gets a pseudonym.
 * The mitmproxy addon runs these patterns too, so they keep to what Python shares with JavaScript.
 */
export interface AllowList {
  /** Names of headers, in lower case. */
  readonly headers: readonly RegExp[];
  /** Values that are public wherever they stand. */
  readonly forms: readonly RegExp[];
  readonly parameters: readonly Allowance[];
  /** In requests and replies. */
  readonly members: readonly Allowance[];
  readonly replyMembers: readonly Allowance[];
  /** Members whose words are read. A word that looks like a token is replaced even there. */
  readonly prose: readonly Allowance[];
  readonly replyProse: readonly Allowance[];
  /** Names of the members that a signature covers, in an object that holds the signature. */
  readonly signedMembers: readonly RegExp[];
  /** Paths, with their query, at which a GET fetches a document that anyone may read. */
  readonly documents: readonly RegExp[];
  /** For a plug-in: names of members that are replaced wherever they stand, even in such a document. */
  readonly secretMembers?: readonly RegExp[];
}

/** An item of a list goes by the list's name. */
export type Allowance = readonly [name: RegExp, value: RegExp];

export const KEEP_NOTHING: AllowList = {
  headers: [],
  forms: [],
  parameters: [],
  members: [],
  replyMembers: [],
  prose: [],
  replyProse: [],
  signedMembers: [],
  documents: [],
};
