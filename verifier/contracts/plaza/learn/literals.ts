// What may stay a literal, and what must.
import { decodeUtf8 } from "../../../crypto/encodings.js";
import { PROTOCOL } from "../constructions/constants.js";
import { bytesFrom, type Binary } from "./binary.js";
import type { Sample } from "./pairing.js";
import { bytesIn, levelsOf, literal, mergeLiterals, type Token } from "./tokens.js";

/** A label such as `PROTOCOL/offer` is fixed text, whatever protocol an artifact names. */
export function restoreLabels(tokens: Token[]): Token[] {
  const restored = tokens.flatMap((token, index): Token[] => {
    if (token.type === "group") return [{ ...token, inner: restoreLabels(token.inner) }];
    const [before, after] = [tokens[index - 1], tokens[index + 1]].map((each) =>
      each?.type === "literal" ? each.bytes : "",
    );
    const isInLabel = /^[/:.# _-]+[a-z]/i.test(after!) || /[a-z][/.#_-]$/i.test(before!);
    return isInLabel && bytesIn(token, 0) === PROTOCOL ? literal(PROTOCOL) : [token];
  });
  return mergeLiterals(restored);
}

function looksLikeValue(bytes: Binary): boolean {
  if (/[0-9a-f]{32}|[0-9a-f]{8}-[0-9a-f]{4}-|\d{4}-\d\d-\d\d[T ]\d|\d{10}/i.test(bytes)) return true;
  const isScrambled = (run: string): boolean =>
    (run.match(/[a-z][A-Z\d]|[A-Z]\d|\d[a-zA-Z]/g)?.length ?? 0) > run.length / 6;
  if (bytes.match(/[\w+/-]{40,}/g)?.some(isScrambled)) return true;
  const isDense = /(?:[\x80-\xff][^\x80-\xff]{0,4}){6}/.test(bytes);
  return isDense && decodeUtf8(bytesFrom(bytes)) === undefined;
}

/** With no party common to all samples, what they share cannot be a party's or a channel's. */
function areUnrelated(samples: readonly Sample[]): boolean {
  const parties = samples.map(({ context: { signer, peer } }) => [signer?.visitor_id, peer?.visitor_id]);
  return !parties[0]!.some((visitor) => visitor && parties.every((pair) => pair.includes(visitor)));
}

/** A literal that looks like a hash, key, id or time is most likely a value that the samples happen to share. */
export function unexplainedValue(tokens: Token[], samples: readonly Sample[]): Binary | undefined {
  if (areUnrelated(samples)) return undefined;
  const literals = levelsOf(tokens)
    .flat()
    .flatMap((token) => (token.type === "literal" ? [token.bytes] : []));
  return literals.find(looksLikeValue);
}
