import { MINUTE } from "../../../fixtures/clock.js";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { edgesOf } from "../edges.js";

export const OTHER_ID = "00000000-0000-4000-8000-000000000000";

export const edge = edgesOf("plaza", () => {
  const defects = new Set();
  const stage = new Stage("edges", { defects });
  return Object.assign(stage, {
    /** The entry of the exchange that this call makes. */
    entry: async (call) => (await call, stage.entries.at(-1)),
    /** Plays steps that the recorder misses. */
    async unseen(steps) {
      const { length } = stage.entries;
      await steps();
      return stage.entries.splice(length);
    },
    goTo: (time) => stage.clock.advance(time - stage.clock.now()),
    nextMinute() {
      stage.clock.advance(MINUTE - (stage.clock.now() % MINUTE));
      return stage.clock.now();
    },
    breaks: (defect) => defects.add(defect),
    /** Drops the other callers' exchanges. */
    seenBy({ seat }) {
      const isOwn = ({ request }) => request.headers.some(({ value }) => value.endsWith(seat.account.token));
      stage.entries.splice(0, Infinity, ...stage.entries.filter(isOwn));
    },
    /** From this entry on, another recorder took over. */
    splitAt(entry) {
      const place = stage.entries.indexOf(entry);
      stage.inputs = [stage.entries.slice(0, place), stage.entries.slice(place)];
    },
    complete: () => (stage.options.coverage = "complete"),
    keyed: () => (stage.options.keys = { x25519: stage.x25519 }),
    profiled: (change = {}) => {
      // Through JSON, so that a layout set to undefined is left out.
      stage.options.profile = JSON.parse(JSON.stringify({ plaza: { ...FIXTURE_PROFILE, ...change } }));
    },
  });
});
