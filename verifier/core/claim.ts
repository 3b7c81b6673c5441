// A proof is made of claims, and each claim rests on premises about the capture. The engine weighs those, not the rule.
import type { Place } from "../formats/exchange.js";
import type { Habit } from "../formats/habits.js";

export interface Citation {
  readonly at: Place;
  readonly pointer?: string;
}

export interface PremiseText {
  /** What the proof takes for true. */
  readonly statement: string;
  /** The lawful explanation, if it is not. */
  readonly otherwise: string;
  /** What would settle it. */
  readonly remedy: string;
  /** The flag that the remedy needs, such as `--profile`. */
  readonly flag?: string;
}

export type PremiseStanding = "shown" | "vouched" | "unshown" | "refuted";

/** A premise about the capture. Without a standing, the recorder's assessment gives it one at the end. */
export interface CapturePremise {
  readonly name: keyof typeof PREMISES;
  readonly standing?: PremiseStanding;
  /** What refutes it. */
  readonly habit?: Habit;
  /** For `contrast`: the one kind of occasion on which a pass shows it. For `live`: the cause of the doubt. */
  readonly about?: string;
}

export type Premise =
  | CapturePremise
  /** A fact about the deployment that only the user can give, and has not. */
  | { readonly name: "fact"; readonly text: PremiseText }
  /** No capture could make the finding a violation, for this reason. */
  | { readonly name: "reading"; readonly why: string }
  /** The finding shows only with secret keys. */
  | { readonly name: "keys" };

/** An answer, with the exchanges that show it and what must be true of the capture for it to hold. */
export interface Claim<Value = unknown> {
  readonly value: Value;
  readonly evidence: readonly Citation[];
  readonly premises: readonly Premise[];
}

function orVouch(...advice: string[]): Pick<PremiseText, "remedy" | "flag"> {
  return {
    remedy: [...advice, "If the recorder is faithful, say so with --faithful."].join(" "),
    flag: "--faithful",
  };
}

export const PREMISES = {
  /** Replies that account for each step show it, as an unbroken counter does. */
  "no-gaps": {
    statement: "The input holds all that the callers concerned asked of the server between these exchanges.",
    otherwise: "A request that was not recorded changed the state in between.",
    ...orVouch(),
  },
  /** Shown as `no-gaps` is, or by a probe, or by a service on loopback that nothing reached past the recorder. */
  "sole-holder": {
    statement: "These callers' keys or tokens were used meanwhile only where wireproof record could see.",
    otherwise: "Another holder of the key or token, such as a second test run, changed the state in between.",
    remedy: "If only the recorded command used them, say so with --faithful.",
    flag: "--faithful",
  },
  /** Nothing in a capture can show it. */
  "all-traffic": {
    statement:
      "Nothing that bears on this happened before the inputs, between them, or by a caller outside them.",
    otherwise: "Traffic outside the inputs changed the state.",
    remedy: "Add that traffic. If the inputs hold all of it from an empty start, say so with --complete.",
    flag: "--complete",
  },
  /** A read shows it if it comes later than the longest that a write can run. */
  "quiet-start": {
    statement: "No write of this caller was under way when the recording began.",
    otherwise: "A write from just before the recording landed after its first reads.",
    remedy: "Start recording before the caller does, or read its data again a few seconds later.",
  },
  /** One more exchange shows it, or a recording in which no requests overlap. */
  "quiet-end": {
    statement: "No request overlapped this one after the recording stopped.",
    otherwise: "The reply reflects a request that the end of the recording cut off.",
    remedy: "Record one more exchange after it.",
  },
  /** Date headers that bear the order out show it. */
  clock: {
    statement: "The recorded times give the true order and length of these exchanges.",
    otherwise: "They overlapped, or came in another order, and the recorder's times hide that.",
    ...orVouch("Keep the replies' Date headers, and record starts and durations on one steady clock."),
  },
  /** A time in a reply's body that agrees with its Date shows it. */
  date: {
    statement: "The Date headers give the server's own time.",
    otherwise: "A gateway wrote them by its own clock, or a sanitiser moved them.",
    ...orVouch("Add a reply whose body gives the server's time, such as the receipt of a write."),
  },
  /** Replies that differ show it. */
  distinct: {
    statement: "These are two exchanges, and not one that was recorded twice.",
    otherwise: "Two recorders saved the same exchange into this file.",
    ...orVouch("Give each recorder's traffic as a file of its own."),
  },
  /** A proof has it only where a reply repeats another, or looks made up. Two replies that differ for one request show it. */
  live: {
    statement: "These replies are the server's answers to these very requests.",
    otherwise: "A cache, a mock or a test's cassette answered in its place.",
    ...orVouch("Record behind any cache, and without mocks."),
  },
  /** This, `url` and `contrast` are shown by that part being right elsewhere in the recording, or by a signature. */
  body: {
    statement: "The recorded bodies hold the values that travelled.",
    otherwise: "The recorder removed or replaced a value.",
    ...orVouch("Add traffic in which this part is right, or whose signatures can be checked."),
  },
  /** The server shows it by refusing the request for the flaw that we see. */
  bytes: {
    statement: "This exchange was recorded byte for byte, with its URL and body as they travelled.",
    otherwise: "A gateway or the recorder rewrote it.",
    ...orVouch("Record it with wireproof record."),
  },
  url: {
    statement: "The recorded URL is the one that the client asked for.",
    otherwise: "A gateway or the recorder rewrote it.",
    ...orVouch("Record in front of any gateway, with whole URLs."),
  },
  /** That header being kept elsewhere in the recording shows it. */
  header: {
    statement: "The headers were recorded as they travelled.",
    otherwise: "The recorder dropped or changed this header.",
    ...orVouch("Export the capture with all of its headers."),
  },
  /** A failure in the recording, and a status that is no round hundred, show it. */
  status: {
    statement: "The recorded status is the one that the server sent.",
    otherwise: "The recorder writes 200 or 500 for every failure, or only a status's class.",
    ...orVouch("Add traffic that is answered with another status."),
  },
  contrast: {
    statement: "The recorder keeps this part, though no exchange in the input shows it right.",
    otherwise: "The recorder changes it in every exchange.",
    ...orVouch("Add traffic in which this part is right."),
  },
} as const satisfies Record<string, PremiseText>;

function resting(premise: Premise): Claim<true> {
  return { value: true, evidence: [], premises: [premise] };
}

/** For a flaw that any rewriting of the exchange could have made, such as a bad signature or a body that is not JSON. */
export const EXACT_BYTES = resting({ name: "bytes" });

/** For a failure under a status of success, which some recorders write for every reply. */
export const TRUE_STATUS = resting({ name: "status" });

/** For a flaw that a recorder could have made in every exchange alike, as by dropping each null. */
export const RIGHT_ELSEWHERE = resting({ name: "contrast" });

/** The same, where only a pass on this kind of occasion shows the part right. */
export function rightElsewhereOn(about: string): Claim<true> {
  return resting({ name: "contrast", about });
}

/** For a missing header, where the rest look like all that a recorder was shown. It proves nothing, and is no pass. */
export const HEADERS_STRIPPED = resting({ name: "header", standing: "refuted", habit: "stripped-headers" });

/** For a flaw that only secret keys reveal, in a clause that has findings without them too. */
export const DECRYPTED = resting({ name: "keys" });

/** For a duty that the contract only implies, or a flaw that only wording suggests. `why` is a whole sentence. */
export function ourReading(why: string): Claim<true> {
  return resting({ name: "reading", why });
}

/** For a fact that neither the capture nor a word for its recorder gives, such as one that the profile lacks. */
export function undeclared(text: PremiseText): Claim<true> {
  return resting({ name: "fact", text });
}

/** What these exchanges say of themselves, which needs no premise. */
export function shownBy<Value>(value: Value, ...evidence: readonly Citation[]): Claim<Value> {
  return { value, evidence, premises: [] };
}

/** For an answer about state that a reply bears out by itself. It still rests on recorded order, and falls with known gaps. */
export function despiteGaps<Value>(claim: Claim<Value>): Claim<Value> {
  return new LazyClaim(
    claim.value,
    () => claim.evidence,
    () =>
      claim.premises.filter(
        (premise) =>
          premise.name === "clock" || premise.name === "date" || ("habit" in premise && premise.habit),
      ),
  );
}

/** For the server's time at a request that it refused as malformed, which bears out a flaw in that request's own times. */
export function despiteDate<Value>(claim: Claim<Value>): Claim<Value> {
  return new LazyClaim(
    claim.value,
    () => claim.evidence,
    () => claim.premises.filter(({ name }) => name !== "date"),
  );
}

/** A claim that follows from others. */
export function derived<Value>(value: Value, ...from: readonly (Claim | false | undefined)[]): Claim<Value> {
  return new LazyClaim(
    value,
    () => from.flatMap((claim) => (claim ? claim.evidence : [])),
    () => from.flatMap((claim) => (claim ? claim.premises : [])),
  );
}

/** Nearly every claim ends in a pass, so its grounds are worked out only when a breach needs them. */
export class LazyClaim<Value> implements Claim<Value> {
  constructor(
    readonly value: Value,
    private readonly findEvidence: () => readonly Citation[],
    private readonly findPremises: () => readonly Premise[],
  ) {}

  get evidence(): readonly Citation[] {
    return this.findEvidence();
  }

  get premises(): readonly Premise[] {
    return this.findPremises();
  }
}
