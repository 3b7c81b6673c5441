import type { Agent } from "./agent.js";
import type { Service } from "./service.js";

/** Who takes part in the steps. */
export interface Cast {
  readonly service: Service;
  /** The first two seeds of --keys, or else throwaway identities. */
  readonly first: Agent;
  readonly second: Agent;
}
