/**
 * What a contract's rules read, and so what a recording must keep. Any other value gets a pseudonym.
 * The mitmproxy addon runs these patterns too, so they keep to what Python shares with JavaScript.
 */
export interface AllowList {
  /** Names of headers. */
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

export const ANY = /^/;
export const SHA256 = /^(sha-?256[-:=/]{1,2}|0x)?([0-9a-f]{64}|[\w+/-]{43}=?):?$/i;
/** Such as a state or an error's code. */
export const LABEL =
  /^([A-Za-z][a-z]{0,19}|[A-Z]{1,20})([ _.:-]?[A-Z][a-z]{2,19}|[_.:-]([a-z]{1,20}|[A-Z]{1,20}|v?\d{1,3})){0,8}$/;
