// The assessment of a recorder. It is judged by all that it recorded: one that rewrote requests is not trusted with replies.
import { isMask, isMasked } from "../base/masks.js";
import { GATEWAY_ERRORS } from "../base/statuses.js";
import { SECOND_MS } from "../base/time.js";
import type { Exchange, HeaderMap, Place } from "./exchange.js";
import type { Remarks } from "./format.js";
import { HABITS, NO_HABITS, TOLERATED_DAMAGE, type Habit, type Part } from "./habits.js";
import { Reach } from "./reach.js";
import { tracesIn } from "./repair/body.js";
import { hasMask } from "./repair/head.js";

export type Side = "request" | "response";

/** Who says that a recording holds all of its callers' requests, unaltered and truly timed. */
export type Voucher = "record" | "probe" | "user";

/** What loggers keep when they keep little, and all that a page's script sees of another origin's reply. */
const COMMON_HEADER =
  /^(accept(-\w+)?|cache-control|connection|content-\w+|date|etag|expires|host|last-modified|origin|pragma|referer|server|transfer-encoding|user-agent|vary|x-forwarded-\w+|x-request-id)$/;
/** Far more than real traffic has. It keeps memory flat. */
const MOST_HEADER_NAMES = 4096;

/** No service is so slow on so many of its requests. */
const [LENGTHY_MS, LENGTHY_SHARE] = [2000, 3 / 4];
/** An export that stamps each entry as it writes it takes less for one. */
const EXPORT_STEP_MS = 4;
const SEVERAL_STEPS_MS = 3 * EXPORT_STEP_MS;
const FEWEST_OVERLAPPING = 3;

/** The headers of HTTP itself that rules read. A masked Authorization or Cookie is no damage. */
const NEEDED_HEADER = /^(allow|cache-control|content-type|date|link|location|retry-after)$/;
/** What a serialiser leaves out when it is told to omit empty values. */
const EMPTY_VALUE = /":\s*(null|false|0|""|\[\s*\])\s*[,}]/;
/** These find a name before they look into it, so that a long value is read only once. */
const SNAKE_CASE_NAME = /"(?=\s*:)(?<=[a-z]_\w+")/;
const CAMEL_CASE_NAME = /"(?=\w*"\s*:)[A-Za-z]*[a-z][A-Z]/;
const DOTTED_NAME = /"(?=\s*:)(?<=\w\.\w+")/;
/** Flattening may spare what is in a list. */
const NESTED_OBJECT = /^[^[]*":\s*\{\s*"/;
/** The habits that a sender's own words can look like. */
const SEEMING: readonly Habit[] = ["masked-body", "misdecoded-body"];

/** The names of the headers and query parameters that one of an exchange's contracts reads. */
export interface Needs {
  readonly headers: readonly RegExp[];
  readonly parameters: readonly (readonly [name: RegExp, value: RegExp])[];
}

interface SeenHeader {
  readonly isNeeded: boolean;
  /** Its latest value that was no mask. Most headers repeat theirs. */
  clean: string;
}

/** What one recording shows of whatever made it. It counts the contracts' exchanges only. */
export class Recorder {
  exchanges = 0;
  /** A signature over some body verified, so this recorder does not change every body. */
  hasSignedBody = false;
  /** Some body has a null, false, 0, "" or [], so this recorder does not leave all of those out. */
  keepsEmptyValues = false;
  /** Some reply has a member, so this recorder does not write `{}` or `null` for them all. */
  keepsReplies = false;
  private readonly statuses = new Set<number>();
  private hasFiller = false;
  private readonly names = { inSnakeCase: false, inCamelCase: false, dotted: false, nested: false };
  readonly replyReach = new Reach();
  /** It lost the body of a DELETE, as mitmproxy's HAR export does. */
  dropsDeleteBodies = false;
  /** Its file has entries that yield no exchange. Any of them may be a write, at any time. */
  hasUnreadableEntries = false;
  /** `record` says that requests may have passed it unseen. What it did see is still unaltered and truly timed. */
  hasEscapes = false;
  mayBeBypassed = false;
  onlyHeaders: Remarks["onlyHeaders"];
  /** How many exchanges show each habit. */
  readonly habits = new Map<Habit, number>();
  private readonly damage = new Map<number, readonly Habit[]>();
  /** Damage that a whole recording shows, and no single exchange. */
  private unplacedDamage = 0;
  private untimed = 0;
  private lengthy = 0;
  /** How many last for several of an export's steps. */
  private outlasting = 0;
  private readonly starts = { first: Infinity, last: -Infinity };
  private readonly headerNames: Record<Side, Map<string, SeenHeader>> = {
    request: new Map(),
    response: new Map(),
  };
  /** What looks like a mask and has yet to be seen under a signature, with the exchanges that hold it. */
  private readonly unsignedTraces = new Map<string, number[]>();
  private readonly unsignedCounts = new Map<number, number>();
  private readonly signedTraces = new Set<string>();
  private author: Exchange["recordedBy"];

  constructor(
    readonly first: Place,
    private readonly isVouchedByUser: boolean,
  ) {}

  get voucher(): Voucher | undefined {
    return this.author ?? (this.isVouchedByUser ? "user" : undefined);
  }

  /** A probe makes its callers, so nothing of theirs began before it, and none of their requests can be missing. */
  get madeItsCallers(): boolean {
    return this.author === "probe";
  }

  /** Somebody says that the callers' keys were used nowhere else. `record` sees one command, and cannot know that. */
  get hasSoleHolders(): boolean {
    return this.madeItsCallers || this.isVouchedByUser;
  }

  /** Too few exchanges have a known end for the times to give their order. */
  get lacksOrder(): boolean {
    return this.untimed > this.exchanges * TOLERATED_DAMAGE;
  }

  get keepsDurations(): boolean {
    return this.outlasting > 0;
  }

  /** A habit that would make nearly all exchanges overlap, if they do in its way. */
  get overlapsBy(): Habit | undefined {
    const { exchanges, lengthy, starts } = this;
    if (this.voucher || exchanges < FEWEST_OVERLAPPING) return undefined;
    // Durations may run until a connection closes, or be in a smaller unit.
    if (lengthy >= exchanges * LENGTHY_SHARE) return "long-durations";
    const span = starts.last - starts.first;
    // Over more than a second the Date headers tell, and a busy gateway's stamps are as close as these.
    const isOneBurst =
      span < Math.min(exchanges * EXPORT_STEP_MS, SECOND_MS) && this.outlasting > exchanges / 2;
    return isOneBurst ? "shared-stamps" : undefined;
  }

  /** Who says that no request passed the recorder unseen. */
  get voucherForAll(): Voucher | undefined {
    if (!this.hasEscapes) return this.voucher;
    return this.isVouchedByUser ? "user" : undefined;
  }

  /** This reply may be a filler that stands in for another, such as a refusal under a status of success. */
  mayHaveFilled(at: Place): boolean {
    return this.hasFiller && (!this.keepsReplies || this.lostBodyAt(at));
  }

  /** Some recorders write 200 or 500 for every failure, and some only a status's class. */
  get keepsStatuses(): boolean {
    const own = [...this.statuses].filter((status) => !GATEWAY_ERRORS.includes(status));
    const others = own.filter((status) => status % 100 !== 0);
    if (this.statuses.has(500)) return others.some((status) => status >= 400);
    return others.length > 0 && own.some((status) => status >= 400);
  }

  get hasRefusals(): boolean {
    return [...this.statuses].some((status) => status >= 400 && status < 500);
  }

  /** Clients and loggers may turn every name in a reply to camel case, or flatten nested names into dotted ones. */
  get mayRenameMembers(): boolean {
    const { inCamelCase, inSnakeCase, dotted, nested } = this.names;
    return (inCamelCase && !inSnakeCase) || (dotted && !nested);
  }

  get damagedExchanges(): number {
    return Math.min(this.exchanges, this.damage.size + this.unplacedDamage);
  }

  observe(exchange: Exchange, needs: readonly Needs[] = []): void {
    const { at, method, headers, body, reply, habits, recordedBy } = exchange;
    // One entry from elsewhere ends a file's word for itself.
    this.author = this.exchanges++ === 0 || recordedBy === this.author ? recordedBy : undefined;
    const masksRequest = this.takeHeaders("request", headers, needs);
    const masksReply = reply !== undefined && this.takeHeaders("response", reply.headers, needs);
    if ((masksRequest || masksReply) && !recordedBy) this.note("masked-header", at);
    for (const habit of habits)
      if (habit !== "masked-query" || masksNeeded(exchange, needs)) this.note(habit, at);
    if (reply && exchange.end === Infinity) this.untimed++;
    else if (reply) this.takeDuration(exchange.end - exchange.start);
    this.starts.first = Math.min(this.starts.first, exchange.start);
    this.starts.last = Math.max(this.starts.last, exchange.start);
    if (habits.some((habit) => SEEMING.includes(habit))) this.awaitSignature(exchange);
    this.keepsEmptyValues ||= EMPTY_VALUE.test(body.text) || EMPTY_VALUE.test(reply?.body.text ?? "");
    this.keepsReplies ||= reply?.body.text.includes(":") ?? false;
    this.hasFiller ||= reply?.body.text === "{}" || reply?.body.text === "null";
    if (reply) this.statuses.add(reply.status);
    if (reply) this.replyReach.take(reply.body.text);
    this.dropsDeleteBodies ||= method === "DELETE" && body.state === "damaged" && body.text === "";
  }

  /** `signedText` is a whole body that the signature covers: whatever it says, no recorder put it there. */
  noteSignedBody(signedText?: string): void {
    this.hasSignedBody = true;
    if (signedText === undefined || this.unsignedTraces.size === 0) return;
    for (const trace of tracesIn(signedText)) {
      for (const exchange of this.unsignedTraces.get(trace) ?? []) this.countUnsigned(exchange, -1);
      this.unsignedTraces.delete(trace);
      this.signedTraces.add(trace);
    }
  }

  /** For the reply of a contract whose own names are in snake case. */
  noteNamesIn(text: string): void {
    const { names } = this;
    names.inSnakeCase ||= SNAKE_CASE_NAME.test(text);
    names.inCamelCase ||= !names.inSnakeCase && CAMEL_CASE_NAME.test(text);
    names.nested ||= NESTED_OBJECT.test(text);
    names.dotted ||= !names.nested && DOTTED_NAME.test(text);
  }

  note(habit: Habit, { exchange }: Place): void {
    const known = this.damage.get(exchange) ?? NO_HABITS;
    if (known.includes(habit)) return;
    this.habits.set(habit, (this.habits.get(habit) ?? 0) + 1);
    if (HABITS[habit].effect !== "repaired") this.damage.set(exchange, [...known, habit]);
  }

  /** For a habit that shows in how exchanges relate, as a stepped clock does. */
  noteThroughout(habit: Habit, exchanges: number): void {
    this.habits.set(habit, (this.habits.get(habit) ?? 0) + exchanges);
    this.unplacedDamage += exchanges;
  }

  /** The habit that altered this part of this exchange. */
  alterationAt({ exchange }: Place, part: Part): Habit | undefined {
    return this.damage.get(exchange)?.find((habit) => alters(habit, part));
  }

  lostBodyAt({ exchange }: Place): boolean {
    const isLoss = (habit: Habit): boolean =>
      HABITS[habit].part === "body" && HABITS[habit].effect === "lost";
    return this.damage.get(exchange)?.some(isLoss) ?? false;
  }

  /** The commonest habit that altered this part anywhere, and whether it is more than an exception. */
  alterationOf(part: Part): { readonly habit: Habit; readonly isCommon: boolean } | undefined {
    const [first] = [...this.habits]
      .filter(([habit, count]) => alters(habit, part) || (part === "body" && mayBeChance(habit, count)))
      .sort(([, a], [, b]) => b - a);
    return (
      first && {
        habit: first[0],
        isCommon: alters(first[0], part) && first[1] > this.exchanges * TOLERATED_DAMAGE,
      }
    );
  }

  keepsHeader(side: Side, name: string): boolean {
    return this.headerNames[side].has(name);
  }

  keepsOnlyCommonHeaders(side: Side): boolean {
    return [...this.headerNames[side].keys()].every((name) => COMMON_HEADER.test(name));
  }

  private takeDuration(duration: number): void {
    if (duration > LENGTHY_MS) this.lengthy++;
    if (duration > SEVERAL_STEPS_MS) this.outlasting++;
  }

  /** Returns whether a needed header is masked. */
  private takeHeaders(side: Side, headers: HeaderMap, needs: readonly Needs[]): boolean {
    const names = this.headerNames[side];
    let isAnyMasked = false;
    headers.forEach((value, name) => {
      let seen = names.get(name);
      if (!seen) {
        seen = {
          isNeeded: [NEEDED_HEADER, ...needs.flatMap((each) => each.headers)].some((pattern) =>
            pattern.test(name),
          ),
          clean: "",
        };
        if (names.size < MOST_HEADER_NAMES) names.set(name, seen);
      }
      if (!seen.isNeeded || value === seen.clean) return;
      if (isMask(value)) isAnyMasked = true;
      else seen.clean = value;
    });
    return isAnyMasked;
  }

  private awaitSignature({ at, body, reply }: Exchange): void {
    // A length that differs leaves no doubt.
    if (body.state === "damaged" || reply?.body.state === "damaged") return;
    const traces = new Set([...tracesIn(body.text), ...tracesIn(reply?.body.text ?? "")]);
    const unsigned = [...traces].filter((trace) => !this.signedTraces.has(trace));
    for (const trace of unsigned) {
      if (!this.unsignedTraces.get(trace)?.push(at.exchange)) this.unsignedTraces.set(trace, [at.exchange]);
    }
    if (traces.size > 0) this.countUnsigned(at.exchange, unsigned.length);
  }

  /** An exchange with no unsigned trace left was not altered after all. */
  private countUnsigned(exchange: number, change: number): void {
    const left = (this.unsignedCounts.get(exchange) ?? 0) + change;
    if (left > 0) return void this.unsignedCounts.set(exchange, left);
    this.unsignedCounts.delete(exchange);
    const known = this.damage.get(exchange) ?? NO_HABITS;
    for (const habit of known.filter((each) => SEEMING.includes(each))) {
      const count = (this.habits.get(habit) ?? 0) - 1;
      if (count > 0) this.habits.set(habit, count);
      else this.habits.delete(habit);
    }
    const rest = known.filter((habit) => !SEEMING.includes(habit));
    if (rest.length > 0) this.damage.set(exchange, rest);
    else this.damage.delete(exchange);
  }
}

/** A parameter that no rule reads, such as `key=xxx`, is no damage, whoever wrote it so. */
function masksNeeded({ prefix, path, query }: Exchange, needs: readonly Needs[]): boolean {
  const isNeeded = (name: string): boolean =>
    needs.some(({ parameters }) => parameters.some(([names]) => names.test(name)));
  return (
    hasMask(prefix + path) ||
    [...new URLSearchParams(query)].some(
      ([name, value]) => isMasked(name) || (isNeeded(name) && isMasked(value)),
    )
  );
}

/** A body that lost a member may have the length of another spelling by chance, though hardly three in a row. */
function mayBeChance(habit: Habit, count: number): boolean {
  return habit === "reserialised-body" && count < 3;
}

function alters(habit: Habit, part: Part): boolean {
  const { effect, part: own } = HABITS[habit];
  return effect === "altered" && (own === part || (part === "bytes" && own === "body"));
}
