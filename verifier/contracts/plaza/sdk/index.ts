// From an SDK and a capture's artifacts to the preimages that the capture proves.
import { groupBy } from "../../../base/collections.js";
import { WireproofError } from "../../../base/errors.js";
import { isObject } from "../../../base/members.js";
import { bufferOf } from "../../../crypto/choices.js";
import { parseJson } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { SIGNED_KINDS } from "../constructions/artifacts.js";
import { LAYOUT_NAMES, type LayoutName } from "../layout/vocabulary.js";
import { LONGEST_PREIMAGE } from "../learn/files.js";
import type { Samples } from "../learn/gather.js";
import { pair, usefulIn } from "../learn/pairing.js";
import type { Files } from "./copy.js";
import { subjectOf, type Case, type Message } from "./job.js";
import { rewriteSdk } from "./rewrite.js";
import { LIMITS, runSdk } from "./sandbox.js";

const MOST = { casesOfKind: 48, messages: 20_000, notes: 10, characters: 300 } as const;
/** The contract links other archives too, which are easily taken for the SDK. */
const WRONG_ARCHIVE =
  "None of its code names keyProofTranscript. Is it agent-private-relay.zip, the contract's client.private_sdk?";

export interface FromSdk {
  readonly preimages: Uint8Array[];
  /** Lines for the user: the functions that were proved, and what went wrong. */
  readonly notes: string[];
  /** Why no function was found for a transcript. */
  readonly misses: ReadonlyMap<LayoutName, string>;
}

/** Samples that differ in signer, channel, round or size settle the learner's doubts, so they take turns. */
function casesOf({ signed }: Samples): Case[] {
  return SIGNED_KINDS.flatMap((kind) => {
    const cases = signed
      .filter((each) => each.kind === kind && each.accepted)
      .flatMap(({ signature, contexts }) => contexts.map((context) => ({ kind, signature, context })));
    const alike = groupBy(cases, ({ context: { signer, offer, envelope } }) =>
      [envelope?.round_no, envelope?.sent_at?.length, signer?.key_id, offer?.channel_id].join(),
    );
    const lacks = ({ context }: Case): number => Number(kind !== "key_proof" && !context.peer);
    return [...alike.values()]
      .flatMap((group) => group.map((each, turn) => ({ each, turn })))
      .sort((a, b) => lacks(a.each) - lacks(b.each) || a.turn - b.turn)
      .slice(0, MOST.casesOfKind)
      .map(({ each }) => each);
  });
}

function messagesIn(output: string): Message[] {
  return output.split("\n", MOST.messages).flatMap((line) => {
    const value = line.length < 2 * LONGEST_PREIMAGE ? parseJson(line) : undefined;
    const isText = (name: string): boolean => isObject(value) && typeof value[name] === "string";
    return ["type", "name", "text"].every(isText) ? [value as Message] : [];
  });
}

export async function preimagesFromSdk(
  crypto: Primitives,
  sdk: Files,
  samples: Samples,
  limits = LIMITS,
): Promise<FromSdk> {
  const { files, ...code } = rewriteSdk(sdk);
  const cases = casesOf(samples);
  const reported = samples.reported.map(
    ({ kind, hex, contexts }) => [subjectOf(kind, contexts[0] ?? {}), hex] as const,
  );
  const { output, stopped, isLate } = await runSdk(files, { ...code, cases, reported }, limits);
  // What it had found by then depends on the machine's speed.
  if (isLate) {
    const remedy = "use a faster machine, or learn from a client with --preimages";
    throw new WireproofError(
      "limit-exceeded",
      `the SDK's process ${stopped}, so nothing was learned; ${remedy}`,
    );
  }
  const messages = messagesIn(output);
  const all = (type: Message["type"]): Message[] => messages.filter((each) => each.type === type);
  const bytesOf = ({ text }: Message): Buffer => Buffer.from(text, "base64");
  const clipped = (text: string): string => text.slice(0, MOST.characters);
  const lastOf = (type: Message["type"]): [LayoutName, string][] =>
    LAYOUT_NAMES.flatMap((name) => {
      const text = all(type).findLast((each) => each.name === name)?.text;
      return text === undefined ? [] : [[name, clipped(text)] as [LayoutName, string]];
    });

  const proved = usefulIn(pair(crypto, samples, all("bytes").map(bytesOf)), samples);
  // Only the learner can prove a header, since that takes the keys.
  const headers = all("bytes").filter(({ name }) => name === "envelope_header");
  const misses = new Map(lastOf("missed"));
  const found = new Map(lastOf("found"));
  for (const { kind } of cases)
    if (stopped && !found.has(kind) && !misses.has(kind)) misses.set(kind, `the SDK's process ${stopped}`);
  const unloaded = misses.size > 0 ? all("unloaded").slice(0, MOST.notes) : [];
  const isOther = found.size === 0 && ![...sdk.values()].some((file) => file.includes("keyProofTranscript"));
  return {
    preimages: [...Array.from(proved, bufferOf), ...headers.map(bytesOf)],
    notes: [
      ...(isOther ? [WRONG_ARCHIVE] : []),
      ...[...found].map(([name, text]) => `${name}: ${text}`),
      ...unloaded.map(({ name, text }) => clipped(`${name} did not load: ${text}`)),
      ...(stopped ? [`The SDK's process ${stopped}. What it had found by then is kept.`] : []),
    ],
    misses,
  };
}
