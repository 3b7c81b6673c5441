import { groupBy } from "./collections.js";
import { byStart, type Timed } from "./timeline.js";

/**
 * The answered requests that were still running when their input's last one began. A reply among them may reflect
 * a request that began later, and that the end of the input cut off. An input that shows one request at a time
 * gives no ground for that doubt.
 */
export function runningAtCutOff(events: readonly Timed[]): Timed[] {
  return [...groupBy(events, ({ at }) => at.input).values()].flatMap((own) => {
    const lastStart = own.sort(byStart).at(-1)?.start ?? Infinity;
    const runsPast = ({ end }: Timed, time: number): boolean => end < Infinity && end > time;
    const overlaps = own.some((event, index) => runsPast(event, own[index + 1]?.start ?? Infinity));
    return overlaps ? own.filter((event) => event.end === lastStart || runsPast(event, lastStart)) : [];
  });
}
