import { Stage } from "../../../fixtures/happiness/stage.js";
import { edgesOf, headed, timed } from "../edges.js";

export const SUNSET = Date.parse("2026-10-28T23:59:59Z");

export const edge = edgesOf("happiness", () => {
  const stage = new Stage("edges");
  return Object.assign(stage, {
    /** The entry of the exchange that this call makes. */
    entry: async (call) => (await call, stage.entries.at(-1)),
    goTo: (time) => stage.clock.advance(time - stage.clock.now()),
    keyed: () => (stage.options.keys = { seeds: stage.seeds }),
    profiled: (happiness) => (stage.options.profile = { happiness }),
  });
});

/** Moves an entry by both clocks, so that its Date header bears its start out. */
export const moved = (entry, start, time?) =>
  headed(timed(entry, start, time), "response", { date: new Date(start).toUTCString() });

/** As the platform in front of the handler would answer. */
export const unlinked = (entry) => headed(entry, "response", { link: undefined });
