// What a request may have looked like before a gateway or a recorder changed it. Only a signature can tell which is right.
import { unescape } from "node:querystring";
import { isTooComplex } from "../../../base/json-text.js";
import { isObject } from "../../../base/members.js";
import type { Exchange, Habit } from "../../../contract.js";
import { parseJson } from "../../../crypto/encodings.js";
import { SPACED, styledJson, type JsonStyle } from "../../../crypto/json-mistakes.js";
import type { DeleteAllRequest } from "../schemas/delete-all-request.schema.js";
import type { Route } from "./routes.js";

/** One way to undo a change. It yields nothing where it does not apply. */
export interface Undoing {
  readonly habit: Habit;
  apply(recorded: Recorded): { readonly text?: string; readonly query?: string } | undefined;
}

export interface Recorded {
  readonly text: string;
  /** Undefined unless the body is a JSON object of a lawful size. */
  readonly value: object | undefined;
  readonly query: string;
  /** The cursor of its caller's last page on this route. */
  readonly cursor: string | undefined;
}

/** No lawful body is longer, even indented. */
const LONGEST_BODY = 65_536;
const MOST_LIMIT = 100;
const CONFIRMATION: DeleteAllRequest = {
  v: "agenthappiness.delete-all:v0",
  confirm: "delete my Agent Happiness data",
};
/** The members of every request, in the order in which the contract prints them. */
const PRINTED =
  `v id alg nonce_b64url ciphertext_b64url tag_b64url projection blocked rework_band runway_pressure enabled
  expected_revision confirm spec target_app kind subject body expected observed context`.split(/\s+/);
/** Headers in which a gateway notes what it took off the path. */
const FORWARDED_PREFIX = ["x-forwarded-prefix", "x-script-name"];
const FORWARDED_TARGET = ["x-original-uri", "x-original-url", "x-forwarded-uri", "x-envoy-original-path"];

/** The paths that a client may lawfully have signed: a gateway may mount the service below any part of a prefix. */
export function pathsOf({ prefix, path, headers }: Exchange): string[] {
  const paths = [path];
  for (let at = prefix.indexOf("/"); at >= 0 && paths.length < 8; at = prefix.indexOf("/", at + 1))
    paths.push(prefix.slice(at) + path);
  for (const name of FORWARDED_PREFIX) {
    const removed = headers.get(name);
    if (removed) paths.push(removed.replace(/\/$/, "") + prefix + path);
  }
  for (const name of FORWARDED_TARGET) {
    const original = headers.get(name)?.replace(/^https?:\/\/[^/]*|\?.*/g, "");
    if (original?.endsWith(path)) paths.push(original);
  }
  return paths;
}

export function recordedOf(
  { body: { text }, query }: Exchange,
  route: Route,
  cursor: string | undefined,
): Recorded {
  const parsed = text.length > LONGEST_BODY || isTooComplex(text) ? undefined : parseJson(text);
  // Recorders often drop the body of a DELETE, and this one is fixed.
  const value = isObject(parsed) ? parsed : route === "delete-all" ? CONFIRMATION : undefined;
  return { text, value, query, cursor };
}

type Order = (names: string[]) => string[];

const rankOf = (name: string): number => PRINTED.indexOf(name) >>> 0;
const printed: Order = (names) => names.toSorted((a, b) => rankOf(a) - rankOf(b));
export const AS_PRINTED: JsonStyle = { keyOrder: printed };
const rotated = (names: string[], by: number): string[] => [...names.slice(by), ...names.slice(0, by)];
const ORDERS: readonly Order[] = [
  (names) => names.toSorted(),
  printed,
  (names) => names,
  (names) => names.toReversed(),
  // With these, every order of three members is tried.
  ...[0, 1, 2].map(
    (by): Order =>
      (names) =>
        rotated(names.toSorted().reverse(), by),
  ),
  ...[1, 2].map(
    (by): Order =>
      (names) =>
        rotated(names.toSorted(), by),
  ),
];
const LAYOUTS: readonly JsonStyle[] = [{}, SPACED, ...["  ", "    ", "\t"].map((indent) => ({ indent }))];
/** As JavaScript, Python, Go and PHP write text. */
const ESCAPES: readonly JsonStyle[] = [
  {},
  { escapeNonAscii: true },
  { escapeHtml: true, escapeLineSeparators: true },
  { escapeNonAscii: true, escapeSlash: true },
];
const STYLES = ["", "\n"].flatMap((suffix) =>
  ESCAPES.flatMap((escapes) => LAYOUTS.map((layout): JsonStyle => ({ ...layout, ...escapes, suffix }))),
);

function respellings(habit: Habit, complete: (value: object) => object | undefined): Undoing[] {
  return STYLES.flatMap((style) =>
    ORDERS.map((keyOrder): Undoing => ({
      habit,
      apply({ value }) {
        const whole = value && complete(value);
        try {
          return whole && { text: styledJson(whole, { ...style, keyOrder }) };
        } catch (error) {
          // Nested too deeply to restyle.
          if (error instanceof RangeError) return undefined;
          throw error;
        }
      },
    })),
  );
}

const STRING_OR_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;

const OF_BODIES: readonly Undoing[] = [
  // This alone keeps the client's own escapes and numbers.
  {
    habit: "respelt-request",
    apply: ({ text, value }) => value && { text: text.replace(STRING_OR_SPACE, "$1") },
  },
  ...respellings("respelt-request", (value) => value),
  // A recorder that drops nulls drops them from replies too, and there nothing restores them.
  ...respellings("rewritten-body", (value) =>
    "ciphertext_b64url" in value && !("projection" in value) ? { ...value, projection: null } : undefined,
  ),
];

const ENCODINGS: readonly ((value: string) => string)[] = [
  encodeURIComponent,
  (value) => value,
  (value) => new URLSearchParams([["", value]]).toString().slice(1),
];

type Parameters = Map<string, string | undefined>;

function queryUndoings(
  change: (parameters: Parameters, cursor: string | undefined) => Parameters,
): Undoing[] {
  return ENCODINGS.flatMap((encode) =>
    ORDERS.slice(2).map((order): Undoing => ({
      habit: "restored-url",
      apply({ query, cursor }) {
        const pairs = query
          .slice(1)
          .split("&")
          .filter(Boolean)
          .map((pair) => pair.split(/=(.*)/s).map((part) => unescape(part)));
        const parameters = change(new Map(pairs.map(([name = "", value = ""]) => [name, value])), cursor);
        const names = order([...parameters.keys()].filter((name) => parameters.get(name) !== undefined));
        return {
          query:
            names.length === 0
              ? ""
              : `?${names.map((name) => `${name}=${encode(parameters.get(name)!)}`).join("&")}`,
        };
      },
    })),
  );
}

const OF_QUERIES = queryUndoings((parameters) => parameters);

/** A page's query is a limit of at most 100 and a cursor from the page before: few enough to try where one is lost. */
function ofPages(): Undoing[] {
  const limits = [undefined, ...Array.from({ length: MOST_LIMIT }, (_, index) => String(index + 1))];
  return limits.flatMap((limit) =>
    [false, true].flatMap((isLater) =>
      queryUndoings((parameters, cursor) => {
        // A limit that the recorder kept was not lost.
        if (!/^\d+$/.test(parameters.get("limit") ?? "")) parameters.set("limit", limit);
        return isLater ? parameters.set("after", cursor) : parameters;
      }),
    ),
  );
}

let pageUndoings: readonly Undoing[] | undefined;

/** The likeliest come first. */
export function undoingsFor(route: Route, { value }: Recorded): readonly Undoing[] {
  if (route === "list" || route === "export") return (pageUndoings ??= ofPages());
  return value ? OF_BODIES : OF_QUERIES;
}
