// What a contract tells the runner. A plan sends requests and judges nothing: verdicts are the audit's.
import type { Exchange, Reply } from "../../contract.js";

export interface ProbeRequest {
  readonly method: string;
  /** Absolute, at one of the plan's origins. */
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | undefined;
  /** Wrong on purpose, so the audit does not blame the client for it. */
  readonly provoked?: boolean | undefined;
  /** A redirect or a 5xx in reply to any other request keeps the run from exit 0. */
  readonly optional?: boolean | undefined;
}

/** An exchange as the audit will read it. */
export type Answered = Exchange & { readonly reply: Reply };

export interface Prober {
  /**
   * Sends, records, and waits out a 429 or retryable 503. Give a function if each attempt must be signed anew.
   * Throws `Halt` when there is no usable reply, a bound is reached, or the user interrupts.
   */
  send(request: ProbeRequest | (() => ProbeRequest)): Promise<Answered>;
  /** Waits, as for an expiry. Throws `Halt` at once if that would outlast the time bound, and on an interrupt. */
  pause(ms: number): Promise<void>;
  /**
   * Call it before the request that may create `what`, since a request without a reply may still take effect.
   * `remove` runs at the end, last first, and says whether the thing is gone. Calling the result withdraws it.
   * What `isLasting` outlives its sequence, and waits for the run's last clean-up.
   */
  undo(what: string, remove: () => Promise<boolean>, isLasting?: boolean): () => void;
  /** Tells the user of something that the contract gives no way to remove. */
  leave(what: string): void;
}

/** A flag by which the user allows something. */
export interface Permit {
  readonly flag: string;
  /** Completes "FLAG would ...". */
  readonly effect: string;
  readonly given: boolean;
  /** Without it the run cannot exit 0. */
  readonly essential?: boolean;
}

/** A part of the fixed script. */
export interface Task {
  /** For `--only`, and for findings: lower case with hyphens. */
  readonly name?: string;
  readonly title: string;
  /** It runs under `--only` and `--replay` too, since the rest needs it. */
  readonly always?: boolean;
  readonly needs?: readonly Permit[];
  /** Why it is not run, whatever the flags allow. */
  readonly omitted?: string | undefined;
  run(prober: Prober): Promise<void>;
}

/** Plain data, as a replay file holds it. Identities and things have made-up names, such as `as: "ann"`. */
export interface Step {
  /** One of the model's actions. */
  readonly do: string;
  /** The runner plays it so often, one after another, or all at once within a burst. */
  readonly times?: number | undefined;
  readonly [argument: string]: string | number | boolean | undefined;
}

/** A list is a burst: its steps start together. */
export type Move = Step | readonly Step[];

/** The most steps in a burst, and so the most requests in flight. */
export const MOST_AT_ONCE = 6;

export interface Sequence {
  /** For `--only`, and for findings: lower case with hyphens, and the same under every seed. */
  readonly name: string;
  readonly title: string;
  readonly steps: readonly Move[];
}

/** What a replay file may give: a made-up name, true or false, one of some words, or a whole number in a range. */
export type Argument = "name" | "flag" | readonly string[] | { readonly min: number; readonly max: number };

export interface Dice {
  /** From 0 to `count - 1`. */
  below(count: number): number;
  pick<Item>(items: readonly Item[]): Item;
}

/**
 * Shrinking drops any steps and lowers `times`, so a player takes steps in any order and with any argument missing.
 * It makes what a name stands for on first use, or does nothing. It marks as provoked whatever is unlawful by then.
 */
export type Player = (step: Step) => Promise<void>;

/** What the runner explores after the script. Each sequence is audited alone too, so it must hold all of its evidence. */
export interface Model {
  readonly needs: readonly Permit[];
  /** Each action, with its arguments. */
  readonly actions: Readonly<Record<string, Readonly<Record<string, Argument>>>>;
  /** One round. It depends on nothing but the dice, and further rounds call it again. */
  sequences(dice: Dice): readonly Sequence[];
  /** Why the user's flags forbid this step. A sequence with such a step is not run. */
  forbids?(step: Step): string | undefined;
  /** Fresh identities for one sequence. Each `undo` that does not last has run before, and its own run straight after. */
  player(prober: Prober): Player | Promise<Player>;
}

export interface Plan {
  readonly contract: string;
  /** The only origins that the runner will contact. */
  readonly origins: readonly string[];
  /** By origin, for a contract that has several and whose replies may not tell them apart. */
  readonly roles?: Readonly<Record<string, string>>;
  /** Sentences for the user before the first request, such as whose identities are used. */
  readonly preamble?: readonly string[];
  readonly steps: readonly Task[];
  readonly model?: Model;
}

/** Ends one step, which is listed as not run. With `essential` the run cannot exit 0. */
export class Skip extends Error {
  constructor(
    reason: string,
    readonly essential = false,
  ) {
    super(reason);
  }
}

/** Ends the plan. The runner cleans up and the traffic is audited, but the run cannot exit 0. */
export class Halt extends Error {}

/** A `Halt` because this is no service of the contract's, so that there is nothing to audit: exit 2. */
export class WrongService extends Halt {}

/** A `Halt` because a reply is larger than the probe reads. */
export class OversizedReply extends Halt {}
