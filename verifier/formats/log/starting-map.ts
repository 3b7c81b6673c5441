// Guesses a map from a few lines, for the user to check. It shows members' names and never their values.
import { isObject } from "../../base/members.js";
import { isLoopback } from "../../base/url.js";
import { instantOf } from "./map.js";

interface Member {
  readonly pointer: string;
  readonly value: unknown;
}

/** A token may stand where a name does, so only short, plain names are shown. */
const PLAIN_NAME = /^[A-Za-z_@][\w@.-]{0,31}$/;
const DEEPEST = 5;
const REPLY = /(^|[/_.-])(res|resp|response|reply|sent|upstream|downstream|origin(?=_))([/_.A-Z-]|$)/;
const HEADER_NAME =
  /(x[_-][\w-]+|content[_-](?:type|length)|cache[_-]control|retry[_-]after|(?<=[_/])(?:authorization|date|link))$/i;

/** The shallowest come first, and nothing from inside headers or a body. */
function membersOf(line: object): Member[] {
  const members: Member[] = [{ pointer: "", value: line }];
  for (const { pointer, value } of members) {
    if (!isObject(value) || pointer.split("/").length > DEEPEST || /headers|json$/i.test(pointer)) continue;
    for (const [name, inner] of Object.entries(value))
      if (PLAIN_NAME.test(name) && (!/body$/i.test(pointer) || /^(base64|content|text)$/.test(name)))
        members.push({ pointer: `${pointer}/${name}`, value: inner });
  }
  return members.slice(1);
}

/** One line of YAML. FILL_IN stands for what a map needs and the lines do not show. */
export function startingMap(lines: readonly object[]): {
  readonly map: string;
  readonly lacks: "requests" | "bodies" | undefined;
} {
  const members = lines.flatMap(membersOf);
  const find = (name: RegExp, fits: (value: unknown) => boolean = () => true): string | undefined =>
    members.find(({ pointer, value }) => name.test(pointer) && fits(value))?.pointer;
  const like =
    (pattern: RegExp) =>
    (value: unknown): boolean =>
      typeof value !== "object" && pattern.test(String(value as string));
  const isTime = (value: unknown): boolean => instantOf(value) !== undefined;

  const started = find(/start|begin/i, isTime);
  // A longer number counts in some unit below the millisecond, which a map cannot name.
  const duration = find(/dur|latency|elapsed|(request|response)[_-]?time|took/i, like(/^\d{1,5}(\.\d*)?$/));
  const durations = members.filter(({ pointer }) => pointer === duration).map(({ value }) => Number(value));
  const areFractions = durations.filter((each) => each > 0 && each < 0.3).length > durations.length / 2;
  const isInSeconds =
    /request_time|[_.](s|secs?|seconds)$/.test(duration ?? "") ||
    (areFractions && !/ms|milli/i.test(duration ?? ""));
  const [scheme, host] = [find(/scheme|proto/i, like(/^https?$/)), find(/(host|authority)$/i, like(/./))];
  const path = find(/ur[il]|path|target/i, like(/^\//));
  const isLocal = members.some(
    ({ pointer, value }) => pointer === host && typeof value === "string" && isLoopback(`http://${value}`),
  );
  const joined =
    path && host ? `"${scheme ? `{${scheme}}` : isLocal ? "http" : "https"}://{${host}}{${path}}"` : path;
  const side = (isReply: boolean): [headers: string | undefined, body: string | undefined] => {
    const own = members
      .filter(({ pointer }) => REPLY.test(pointer) === isReply)
      .map(({ pointer }) => pointer);
    const pairs = own.flatMap((pointer) => {
      const name = HEADER_NAME.exec(pointer)?.[0];
      return name ? [[name.toLowerCase().replaceAll("_", "-"), pointer] as const] : [];
    });
    // Some logs have a header from both sides of the gateway.
    const named = [...new Map(pairs)].map(([name, pointer]) => `${name}: ${pointer}`);
    const encoded = own.find((pointer) => /body.*(base64|b64)$/i.test(pointer));
    const count = (wanted: string): number => own.filter((pointer) => pointer === wanted).length;
    // A logger's wrapper is around every body, where a parsed body has such a member only now and then.
    const wraps = (pointer: string): boolean => count(pointer) === count(pointer.replace(/\/\w+$/, ""));
    const body =
      own.find((pointer) => /body\/(content|text)$/i.test(pointer) && wraps(pointer)) ??
      own.find((pointer) => /(body|payload|json)$/i.test(pointer));
    return [
      own.find((pointer) => /headers$/i.test(pointer)) ??
        (named.length > 0 ? `{${named.join(", ")}}` : undefined),
      encoded ? `{base64: ${encoded}}` : body,
    ];
  };
  const [[requestHeaders, requestBody], [replyHeaders, replyBody]] = [side(false), side(true)];
  const method = find(/./, like(/^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/));
  const guesses = {
    // Most gateways stamp a line when they write it.
    [started ? "started" : "ended"]: started ?? find(/./, isTime) ?? "FILL_IN",
    [isInSeconds ? "duration_s" : "duration_ms"]: duration,
    method: method ?? "FILL_IN",
    url: find(/ur[il]/i, like(/^https?:\/\/[^/]+\//)) ?? joined ?? "FILL_IN",
    status: find(/status|code/i, like(/^\d{3}$/)) ?? "FILL_IN",
    request_headers: requestHeaders,
    request_body: requestBody,
    response_headers: replyHeaders,
    response_body: replyBody,
  };
  const given = Object.entries(guesses).filter(([, guess]) => guess !== undefined);
  const map = `{${given.map(([member, guess]) => `${member}: ${guess}`).join(", ")}}`;
  return { map, lacks: !method ? "requests" : (requestBody ?? replyBody) ? undefined : "bodies" };
}
