// The assessment of a recorder. It is judged by all that it recorded: one that rewrote requests is not trusted with replies.
import type { Exchange, HeaderMap, Place } from "./exchange.js";
import { HABITS, NO_HABITS, TOLERATED_DAMAGE, type Habit, type Part } from "./habits.js";

export type Side = "request" | "response";

/** Who says that a recording holds all of its callers' requests, unaltered and truly timed. */
export type Voucher = "record" | "probe" | "user";

/** What loggers keep when they keep little, and all that a page's script sees of another origin's reply. */
const COMMON_HEADER =
  /^(accept(-\w+)?|cache-control|connection|content-\w+|date|etag|expires|host|last-modified|origin|pragma|referer|server|transfer-encoding|user-agent|vary|x-forwarded-\w+|x-request-id)$/;
/** Far more than real traffic has. It keeps memory flat. */
const MOST_HEADER_NAMES = 4096;

function keepNames(names: Set<string>, headers: HeaderMap | undefined): void {
  if (headers && names.size < MOST_HEADER_NAMES) for (const name of headers.keys()) names.add(name);
}

/** What one recording shows of whatever made it. It counts the contracts' exchanges only. */
export class Recorder {
  exchanges = 0;
  /** A signature over some body verified, so this recorder does not change every body. */
  hasSignedBody = false;
  /** It lost the body of a DELETE, as mitmproxy's HAR export does. */
  dropsDeleteBodies = false;
  /** How many exchanges show each habit. */
  readonly habits = new Map<Habit, number>();
  private readonly damage = new Map<number, readonly Habit[]>();
  /** Damage that a whole recording shows, and no single exchange. */
  private unplacedDamage = 0;
  private readonly headerNames: Record<Side, Set<string>> = { request: new Set(), response: new Set() };
  private author: Exchange["recordedBy"];

  constructor(
    readonly first: Place,
    private readonly isVouchedByUser: boolean,
  ) {}

  get voucher(): Voucher | undefined {
    return this.author ?? (this.isVouchedByUser ? "user" : undefined);
  }

  get damagedExchanges(): number {
    return Math.min(this.exchanges, this.damage.size + this.unplacedDamage);
  }

  observe({ at, method, headers, body, reply, habits, recordedBy }: Exchange): void {
    // One entry from elsewhere ends a file's word for itself.
    this.author = this.exchanges++ === 0 || recordedBy === this.author ? recordedBy : undefined;
    keepNames(this.headerNames.request, headers);
    keepNames(this.headerNames.response, reply?.headers);
    for (const habit of habits) this.note(habit, at);
    this.dropsDeleteBodies ||= method === "DELETE" && body.state === "damaged";
  }

  noteSignedBody(): void {
    this.hasSignedBody = true;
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

  /** The commonest habit that altered this part anywhere, and whether it is more than an exception. */
  alterationOf(part: Part): { readonly habit: Habit; readonly isCommon: boolean } | undefined {
    const [first] = [...this.habits].filter(([habit]) => alters(habit, part)).sort(([, a], [, b]) => b - a);
    return first && { habit: first[0], isCommon: first[1] > this.exchanges * TOLERATED_DAMAGE };
  }

  keepsHeader(side: Side, name: string): boolean {
    return this.headerNames[side].has(name);
  }

  keepsOnlyCommonHeaders(side: Side): boolean {
    return [...this.headerNames[side]].every((name) => COMMON_HEADER.test(name));
  }
}

function alters(habit: Habit, part: Part): boolean {
  const { effect, part: own } = HABITS[habit];
  return effect === "altered" && (own === part || (part === "bytes" && own === "body"));
}
