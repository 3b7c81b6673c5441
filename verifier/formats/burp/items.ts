// Burp's saved items. Each has a time in whole seconds, in the zone of Burp's machine, and no duration.
import { oncePer } from "../../base/collections.js";
import { MINUTE_MS } from "../../base/time.js";
import type { Found, Remarks, Source } from "../format.js";
import type { Recorded } from "../repair/index.js";
import { messageIn } from "./message.js";
import { itemsIn, type Item } from "./xml.js";

/** As Java writes a date: Sat Sep 30 20:11:32 IST 2023. */
const JAVA_DATE = /^\w{3} (\w{3}) +(\d\d?) (\d\d:\d\d:\d\d) ([\w+:-]{1,9}) (\d{4})$/;
const STATED_OFFSET = /^(?:UTC|GMT|(?:UTC|GMT)?([+-])(\d\d):?(\d\d)?)$/;
/** In minutes. Every zone is a multiple of the one from UTC, and within the other. */
const [ZONE_STEP, FURTHEST_ZONE] = [15, 14 * 60];
const MOST_ZONES = 16;

/** By a zone's name, its minutes east of UTC. */
type Zones = ReadonlyMap<string, number>;

const zonesOf = oncePer(learnZones);

function textOf({ fields }: Item, name: string): string {
  return fields[name]?.text.trim() ?? "";
}

/** `local` is the clock's reading, as if it were UTC. */
function timeOf(item: Item): { local: number; zone: string } {
  const [, month, day, time, zone = "UTC", year] = JAVA_DATE.exec(textOf(item, "time")) ?? [];
  return { local: year ? Date.parse(`${day} ${month} ${year} ${time} GMT`) : NaN, zone };
}

function statedOffset(zone: string): number | undefined {
  const match = STATED_OFFSET.exec(zone);
  const [, sign = "+", hours = 0, minutes = 0] = match ?? [];
  return match ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) : undefined;
}

/** A name such as IST or CST stands for several zones, so each gets the offset that most Date headers show. */
async function learnZones(source: Source): Promise<Zones> {
  const votes = new Map<string, Map<number, number>>();
  for await (const item of itemsIn(source, { cutShort: false })) {
    const { local, zone } = timeOf(item);
    const date = messageIn(item.fields.response)?.headers.find(({ name }) => name.toLowerCase() === "date");
    const shown = date?.value.endsWith(" GMT") ? (local - Date.parse(date.value)) / MINUTE_MS : NaN;
    const offset = Math.round(shown / ZONE_STEP) * ZONE_STEP;
    if (!(Math.abs(offset) <= FURTHEST_ZONE) || (!votes.has(zone) && votes.size === MOST_ZONES)) continue;
    const counts = votes.get(zone) ?? new Map<number, number>();
    votes.set(zone, counts.set(offset, (counts.get(offset) ?? 0) + 1));
  }
  return new Map(
    [...votes].map(([zone, counts]) => [zone, [...counts].sort(([, a], [, b]) => b - a)[0]![0]]),
  );
}

function zoneNote(name: string, zone: string, offset: number | undefined): string {
  const clock = new Date(Math.abs(offset ?? 0) * MINUTE_MS).toISOString().slice(11, 16);
  const taken =
    offset === undefined
      ? "UTC, since no Date header tells"
      : `UTC${offset < 0 ? "-" : "+"}${clock}, as its Date headers show`;
  return `${name} names the time zone ${zone}, which was taken as ${taken}.`;
}

function recordedIn(item: Item, start: number): Recorded | "unreadable" {
  const [request, reply] = [messageIn(item.fields.request), messageIn(item.fields.response)];
  const [method = "", target] = request?.start ?? [];
  if (!request || !target) return "unreadable";
  const host = textOf(item, "host").replace(/^[^[].*:.*|^:.*/, "[$&]");
  const origin = `${textOf(item, "protocol")}://${host}:${textOf(item, "port")}`;
  const status = Number(reply?.start[1]);
  return {
    start,
    duration: undefined,
    method: method.toUpperCase(),
    // The request line has the path as it was signed, which <url> may have normalised.
    url: target.startsWith("/") ? origin + target : /^https?:/i.test(target) ? target : textOf(item, "url"),
    request,
    reply: reply && status > 0 ? { ...reply, status } : undefined,
    recordedBy: undefined,
    provoked: false,
  };
}

export async function* readBurp(source: Source, remarks: Remarks): AsyncGenerator<Found> {
  const named = new Set<string>();
  for await (const item of itemsIn(source, remarks)) {
    const { local, zone } = timeOf(item);
    let offset = statedOffset(zone);
    if (offset === undefined) {
      offset = (await zonesOf(source)).get(zone);
      if (!named.has(zone) && named.size < MOST_ZONES) {
        named.add(zone);
        remarks.notes.push(zoneNote(source.name, zone, offset));
      }
    }
    yield { line: item.line, recorded: recordedIn(item, local - (offset ?? 0) * MINUTE_MS) };
  }
}
