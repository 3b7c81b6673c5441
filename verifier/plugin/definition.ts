// What a contract's author calls. The result is plain data and functions, so any copy of wireproof can run it.
import type { Definition } from "../core/definition.js";
import { dateOf, deploymentOf, type Effect, type Event } from "../core/event.js";
import type { Exchange } from "../formats/exchange.js";

/** It goes up when a plug-in that was written for one version could be misread by another. */
export const INTERFACE_VERSION = 1;

export interface Plugin<
  Settings = unknown,
  State = unknown,
  E extends Event = Event,
  Keys = unknown,
> extends Definition<Settings, State, E, Keys> {
  readonly interfaceVersion: number;
}

/** Makes a contract, which is a plug-in's default export. */
export function defineContract<
  Settings = undefined,
  State = undefined,
  E extends Event = Event,
  Keys = undefined,
>(definition: Definition<Settings, State, E, Keys>): Plugin<Settings, State, E, Keys> {
  return { ...definition, interfaceVersion: INTERFACE_VERSION };
}

/** A redirect or a server's error may follow a write that landed, so only a refusal shows that none did. */
function effectOf({ reply }: Exchange): Effect {
  const kind = Math.floor((reply?.status ?? 0) / 100);
  return kind === 2 ? "done" : kind === 4 ? "none" : "maybe";
}

/** The event of an exchange, with members of your own. Its `effect` follows the status, unless you give one. */
export function eventOf<const Own extends Pick<Event, "kind"> & Partial<Event>>(
  exchange: Exchange,
  own: Own,
): Event & Own {
  const { at, start, end } = exchange;
  const effect = effectOf(exchange);
  return {
    at,
    start,
    // The server may still act on a request that it did not clearly answer.
    end: (own.effect ?? effect) === "maybe" ? Infinity : end,
    date: dateOf(exchange),
    deployment: deploymentOf(exchange),
    caller: undefined,
    effect,
    ...own,
  };
}
