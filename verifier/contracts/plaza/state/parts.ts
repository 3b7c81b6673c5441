// A long history is judged a few connections at a time. Each part comes with the sketch, which has keys, offers and plans.
import { lazy } from "../../../base/collections.js";
import { byStart, type History, type PartsHook } from "../../../contract.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import type { PlazaEvent } from "../events.js";
import { Relay } from "./relay.js";

const ROUTINE = new Set(["private_send", "private_receive", "private_ack", "private_status"]);

/** Parts grow with a larger sketch, which each of them repeats, or time would grow faster than the history. */
const USUAL_SKETCH = 2000;

export const PARTS: PartsHook<PlazaEvent> = {
  shardOf: ({ connection = "" }) => connection,
  tiesOf({ channel, data: { sent, page, ack, channels } }) {
    const ids = [channel, ack?.message, sent?.heading.ephemeralKey];
    for (const { heading } of sent ? [sent] : (page?.items ?? [])) ids.push(heading.id, heading.channel);
    for (const { id } of channels ?? []) ids.push(id);
    return ids;
  },
  likenessOf({ kind, connection, isUnread, credential, key, claimed, channel, code, data }) {
    const { plan, revokedKeys, chat, sent, page, ack, bundles, fingerprints, channels } = data;
    const isRoutine = chat ? kind !== "plan" : ROUTINE.has(kind);
    if (!connection || isUnread || plan || revokedKeys?.length || !isRoutine) return undefined;
    const stamp = sent ?? page?.items[0];
    if (page?.items.some(({ sequenceName }) => sequenceName !== stamp!.sequenceName)) return undefined;
    const shown = (bundles ?? fingerprints ?? channels) && [
      bundles?.map(({ content }) => content),
      fingerprints?.map((each) => each.key + each.hex),
      channels?.map(({ id }) => id),
    ];
    const asked = `${credential.bearer ?? credential.isMasked} ${key} ${claimed} ${channel} ${chat?.name}`;
    return `${asked} ${code} ${!(stamp ?? ack)} ${stamp?.sequenceName} ${shown}`;
  },
};

/** The relay as each part shows it. It can be gone through any number of times. */
export function relaysOf(history: History<PlazaEvent>, profile: PlazaProfile): () => Iterable<Relay> {
  const whole = lazy(
    () => new Relay(history, profile, { events: history.events, others: new Set(), isFirst: true, all }),
  );
  function* all(): Generator<Relay> {
    let isFirst = true;
    for (const part of history.parts(Math.ceil(history.events.length / USUAL_SKETCH))) {
      if (part === history.events) return yield whole();
      const others = new Set(history.events);
      for (const event of part) others.delete(event);
      const events = part.concat([...others]).sort(byStart);
      yield new Relay(history, profile, { events, others, isFirst, all });
      isFirst = false;
    }
  }
  return all;
}
