// What a message that came back unchanged shows of its recorder.
import { oncePer } from "../../../base/collections.js";
import { recordingOf } from "../../../contract.js";
import type { Appearance } from "./event-index.js";
import type { Relay } from "./relay.js";

/** The recordings, connections and senders that have a message which was sent once, and came back as it went. */
const echoes = oncePer(({ events }: Relay) => {
  const echoed = events.deliveries.filter(({ event, heading, sequence, message: { sends } }) => {
    const [send] = sends;
    const isSame = sends.length === 1 && send?.heading === heading && send.sequence === sequence;
    return isSame && recordingOf(send.event.at) === recordingOf(event.at);
  });
  return new Set(echoed.map(sourceOf));
});

function sourceOf({ event, heading }: Appearance): string {
  return `${recordingOf(event.at)} ${heading.connection} ${heading.sender}`;
}

/**
 * The relay numbered these two differently, so they are not two recorders' versions of one send. And their recorder keeps
 * equal values equal, and ids apart, so it made neither the difference nor the shared id.
 */
export function differAsSent(one: Appearance, other: Appearance, relay: Relay): boolean {
  const areTwo =
    one.sequence !== undefined && other.sequence !== undefined && one.sequence !== other.sequence;
  return areTwo && sourceOf(one) === sourceOf(other) && echoes(relay).has(sourceOf(one));
}
