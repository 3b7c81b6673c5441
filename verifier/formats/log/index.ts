// Reads a log of JSON lines through a map.
import { limitPassedBy } from "../../base/json-text.js";
import { LIMITS, MIB } from "../../base/limits.js";
import { follow, isObject } from "../../base/members.js";
import { decodeUtf8, parseJson } from "../../crypto/encodings.js";
import type { Found, Remarks, Source } from "../format.js";
import { inputError, limitError } from "../input-error.js";
import { linesIn } from "../lines.js";
import { loadMap, pointersOf, READY_MAPS, recordedIn } from "./map.js";
import type { MapFile } from "./map.schema.js";
import { startingMap } from "./starting-map.js";

interface LogLine {
  readonly number: number;
  readonly text: string;
  /** Undefined unless it is a JSON object. */
  readonly value: object | undefined;
  readonly isEnded: boolean;
  /** It is not UTF-8. nginx copies a body's bytes into its line, so each is kept as one character. */
  readonly isBytes: boolean;
}

const A_TIME = "a time in RFC 3339, or in epoch seconds or milliseconds";
const WANTED: Partial<Record<keyof MapFile, string>> = {
  method: "an HTTP method",
  url: "a URL or a path",
  started: A_TIME,
  ended: A_TIME,
  status: "a status code",
};
const MENTIONS_REQUEST = /\b(?:GET|POST|PUT|PATCH|DELETE)\b/;
/** What a gateway logs when a connection, such as a scanner's, brings no request line. */
const NO_REQUEST = [400, 408];
/** After so many misfits and no fit, the rest of a file is not worth the wait. */
const MOST_MISFITS = 1000;
/** One line may lack what others have, as a GET lacks a body. */
const GUESSED_FROM = 50;
const LACKING = {
  requests:
    "No member holds a method. If each line wraps another, as Docker's do, unwrap them first (jq -j .log). ",
  bodies: "An audit needs the bodies, and this log seems to have none. ",
};

async function* logLines(source: Source): AsyncGenerator<LogLine> {
  const pastLimit = (line: number): Error => {
    const limit = `${LIMITS.entryBytes / MIB} MiB, ${LIMITS.entryValues} JSON values or ${LIMITS.depth} levels`;
    return limitError(source.name, `this line is past the limit of ${limit}`, line);
  };
  for await (const { bytes, number, isEnded } of linesIn(source.chunks(), LIMITS.entryBytes, pastLimit)) {
    const utf8 = decodeUtf8(bytes);
    // A byte order mark counts as blank.
    const text = (utf8 ?? bytes.toString("latin1")).trim();
    if (text === "") continue;
    if (limitPassedBy(text, { depth: LIMITS.depth, values: LIMITS.entryValues })) throw pastLimit(number);
    const value = parseJson(text);
    yield { number, text, value: isObject(value) ? value : undefined, isEnded, isBytes: utf8 === undefined };
  }
}

async function askForMap(source: Source): Promise<Error> {
  const [requests, others]: [object[], object[]] = [[], []];
  let characters = 0;
  for await (const { value, text, number } of logLines(source)) {
    if (value) (MENTIONS_REQUEST.test(text) ? requests : others).push(value);
    if (requests.length === GUESSED_FROM || number > MOST_MISFITS || (characters += text.length) > MIB) break;
  }
  const { map, lacks } = startingMap(requests.length > 0 ? requests : others.slice(0, 1));
  const ready = READY_MAPS.map((name) => `--map ${name}`).join(" or ");
  const cause =
    `is a log of JSON lines, which needs a map: ${ready} for their ready configurations, or --map FILE. ` +
    (lacks ? LACKING[lacks] : "") +
    `This map is guessed from its first lines; check it, and save it as FILE: ${map}`;
  return inputError(source.name, cause);
}

function namesIn(headers: MapFile["request_headers"] = {}): string[] | undefined {
  return typeof headers === "string" ? undefined : Object.keys(headers).map((name) => name.toLowerCase());
}

export async function* readLog(source: Source, remarks: Remarks): AsyncGenerator<Found> {
  const { name, options } = source;
  if (options.map === undefined) throw await askForMap(source);
  const { map } = await loadMap(options.map);
  remarks.onlyHeaders = { request: namesIn(map.request_headers), response: namesIn(map.response_headers) };
  let unseen = pointersOf(map);
  let [fits, misfits, others, withoutStatus] = [0, 0, 0, 0];
  let hasDuration = false;
  let misfit: { line: number; cause: string } | undefined;
  const wrongMap = (): Error =>
    inputError(
      name,
      `the map fits ${fits} of ${fits + misfits + others} lines${misfit ? `; ${misfit.cause}` : ""}`,
      misfit?.line,
    );

  for await (const { number: line, text, value, isEnded, isBytes } of logLines(source)) {
    const recorded = value && recordedIn(value, map, isBytes);
    if (value && typeof recorded === "object") {
      fits++;
      if (follow(value, map.status) === undefined) withoutStatus++;
      hasDuration ||= recorded.duration !== undefined;
      unseen = unseen.filter(([, pointer]) => follow(value, pointer) === undefined);
      yield { line, recorded };
    } else if (!value && !isEnded && text.startsWith("{") && fits > 0) {
      remarks.cutShort = true;
    } else {
      const status = value && follow(value, map.status);
      const isUnserved = !status || (recorded === "method" && NO_REQUEST.includes(Number(status)));
      const isOther = !MENTIONS_REQUEST.test(text) && (value ? isUnserved : !text.startsWith("{"));
      const cause =
        typeof recorded === "string"
          ? `here its member ${recorded} does not lead to ${WANTED[recorded]}`
          : "this one is not a JSON object in UTF-8; write one a line (jq -c)";
      if (isOther ? !misfit : misfits === 0) misfit = { line, cause };
      if (isOther) others++;
      else if (++misfits === MOST_MISFITS && fits === 0) break;
      if (!isOther) yield { line, recorded: "unreadable" };
    }
  }
  if (fits + misfits + others === 0) throw inputError(name, "is empty");
  if (fits === 0 || misfits > fits) throw wrongMap();
  const idle = [...new Set(unseen.map(([member]) => member))];
  const needed = idle.find((member) => member === "url" || member === "status");
  if (needed) throw inputError(name, `no line has what the map's member ${needed} points to`);
  if (idle.length > 0)
    remarks.notes.push(
      `No line of ${name} has all that these members of the map point to: ${idle.join(", ")}.`,
    );
  const timing = (["duration_ms", "duration_s"] as const).find((member) => map[member]);
  if (timing && !hasDuration && !idle.includes(timing))
    remarks.notes.push(`In no line of ${name} does the map's member ${timing} lead to a number.`);
  for (const member of (["request_body", "response_body"] as const).filter((each) => !map[each]))
    remarks.notes.push(`The map has no member ${member}, so no such body of ${name} was read.`);
  if (withoutStatus > 0)
    remarks.notes.push(
      `${name} has lines with a request and no status, which count as unanswered: ${withoutStatus}. If they are an application's own messages, filter them out.`,
    );
  if (misfits > 0)
    remarks.notes.push(`The map does not fit line ${misfit?.line} of ${name}: ${misfit?.cause}.`);
  if (others > 0)
    remarks.notes.push(`${name} has lines that tell of no request, and were skipped: ${others}.`);
}
