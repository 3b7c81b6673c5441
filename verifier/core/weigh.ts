// From a breach's premises to its level. This is the only place that decides between violation, warning and nothing.
import type { Level } from "../../reports/report.schema.js";
import type { Habit, Part } from "../formats/habits.js";
import type { Recorder, Side } from "../formats/recorder.js";
import type { CapturePremise, Premise, PremiseStanding } from "./claim.js";
import type { CheckedClause } from "./clause.js";
import type { Recorders } from "./recorders.js";
import type { Handling } from "./rule.js";

/** All that the level of some like breaches depends on. */
export interface Grounds {
  readonly clause: CheckedClause;
  /** Of the offending exchange, and then of the others that are cited. A bare document has none. */
  readonly recorders: readonly Recorder[];
  readonly premises: readonly Premise[];
  /** Where the flaw lies, if in a part that recorders touch. */
  readonly side: Side | undefined;
  readonly part: "body" | "url" | "headers" | undefined;
  readonly header: string | undefined;
  /** It lies in no one member or header, as when one is missing. */
  readonly isInWhole: boolean;
  readonly handling: Handling | undefined;
  readonly about: string;
  /** For baselines only. */
  readonly circumstances: readonly string[];
}

/** A premise about the capture, with its standing decided. */
export type Weighed = CapturePremise & { readonly standing: PremiseStanding };

export type Weight =
  | { readonly level: undefined; readonly habit: Habit; readonly wasAccusation: boolean }
  | {
      readonly level: Level;
      /** It would be a violation if its premises were shown, and so keeps the audit from exit 0. */
      readonly isUnproven: boolean;
      readonly unshown: readonly Premise[];
      readonly vouched: readonly CapturePremise[];
    };

/** Whether the clause passed in this recording, on this kind of occasion or on any. */
export type PassedIn = (clause: CheckedClause, recorder: Recorder, about?: string) => boolean;

const GAPS: ReadonlySet<Premise["name"]> = new Set([
  "no-gaps",
  "sole-holder",
  "all-traffic",
  "quiet-start",
  "quiet-end",
]);
const PARTS: Partial<Record<Premise["name"], Part>> = {
  body: "body",
  bytes: "bytes",
  url: "url",
  header: "headers",
};

/** A `live` premise may be about a reply that looks like a filler, */
export const FILLED = "filled";
/** or about a success without a Date. Where the other replies have one, it may be a mock's. */
export const UNDATED = "undated";

function isAboutCapture(premise: Premise): premise is CapturePremise {
  return premise.name !== "fact" && premise.name !== "reading" && premise.name !== "keys";
}

export function isStated({ clause, premises }: Grounds): boolean {
  return (clause.basis ?? "stated") === "stated" && premises.every(({ name }) => name !== "reading");
}

/** Recorders add no values of their own, but replies that are played back or renamed may seem to say anything. */
function doubtsAboutReplies({ recorders, side }: Grounds): CapturePremise[] {
  if (recorders.some(({ habits }) => habits.has("replayed-reply"))) return [{ name: "body" }];
  const renamer = side === "request" ? undefined : recorders.find((each) => each.mayRenameMembers);
  return renamer ? [{ name: "body", standing: renamer.voucher ? "vouched" : "unshown" }] : [];
}

export class Scales {
  /** The parts in which a recorder seems to have made both parties look wrong. */
  private readonly suspected = new Map<Recorder, Set<Part>>();

  constructor(
    all: readonly Grounds[],
    private readonly recorders: Recorders,
    private readonly passedIn: PassedIn,
  ) {
    const found = all.flatMap((grounds) => this.suspicionsFrom(grounds));
    for (const [recorder, part] of found)
      this.suspected.set(recorder, (this.suspected.get(recorder) ?? new Set<Part>()).add(part));
  }

  weigh(grounds: Grounds): Weight {
    const { clause, premises } = grounds;
    const weighed = [...premises.filter(isAboutCapture), ...doubtsAboutReplies(grounds)].map((premise) =>
      this.decide(premise, grounds),
    );
    const habit = weighed.find(({ standing }) => standing === "refuted")?.habit;
    if (habit) return { level: undefined, habit, wasAccusation: isStated(grounds) };
    if (clause.basis === "advisory")
      return { level: "advisory", isUnproven: false, unshown: [], vouched: [] };

    const unshown = [
      ...premises.filter(({ name }) => name === "fact" || name === "reading"),
      ...weighed.filter(({ standing }) => standing === "unshown"),
    ];
    const isDeclared = this.recorders.coverage === "sampled" && unshown.some(({ name }) => GAPS.has(name));
    return {
      level: isStated(grounds) && unshown.length === 0 ? "violation" : "warning",
      isUnproven: isStated(grounds) && unshown.length > 0 && !isDeclared,
      unshown,
      vouched: weighed.filter(({ standing }) => standing === "vouched"),
    };
  }

  /**
   * A server that does not refuse a flawed request, with nothing to show the flaw real, more likely never saw it. And where no
   * reply's bytes are right, what is read from any of them is in doubt.
   */
  private suspicionsFrom(grounds: Grounds): [Recorder, Part][] {
    const [recorder] = grounds.recorders;
    if (!recorder || recorder.voucher) return [];
    if (grounds.side === "response")
      return this.spoilsEveryReply(grounds, recorder) ? [[recorder, "body"]] : [];
    if (grounds.handling === "refused" || grounds.side !== "request") return [];
    return (isStated(grounds) ? grounds.premises.filter(isAboutCapture) : []).flatMap((premise) => {
      const flawed = grounds.part === "headers" ? "header" : (grounds.part ?? "body");
      const part = PARTS[premise.name === "contrast" ? flawed : premise.name];
      if (!part || premise.standing || this.isShown(premise, grounds, recorder)) return [];
      const parts: Part[] = part === "bytes" ? ["bytes", "body", "url"] : [part];
      return parts.map((each): [Recorder, Part] => [recorder, each]);
    });
  }

  private spoilsEveryReply(grounds: Grounds, recorder: Recorder): boolean {
    const { clause, part, premises } = grounds;
    const restsOnBytes = part === "body" && premises.some(({ name }) => name === "bytes");
    return restsOnBytes && isStated(grounds) && !this.passedIn(clause, recorder);
  }

  private decide(premise: CapturePremise, grounds: Grounds): Weighed {
    const { name, standing } = premise;
    const [recorder] = grounds.recorders;
    if (standing || !recorder) return { ...premise, standing: standing ?? "shown" };
    const part = PARTS[name];
    const alterations = part ? grounds.recorders.flatMap((each) => each.alterationOf(part) ?? []) : [];
    const common = alterations.find(({ isCommon }) => isCommon);
    // A masked header says nothing of the others.
    if (common && name !== "header") return { name, standing: "refuted", habit: common.habit };

    const isInDoubt = part && grounds.recorders.some((each) => this.suspected.get(each)?.has(part));
    if (alterations.length === 0 && !isInDoubt && this.isShown(premise, grounds, recorder))
      return { name, standing: "shown" };
    const { side, header } = grounds;
    const isStripped =
      name === "header" &&
      side &&
      !recorder.keepsHeader(side, header ?? "") &&
      recorder.keepsOnlyCommonHeaders(side);
    const isUnread =
      name === "header" && side && recorder.onlyHeaders?.[side]?.includes(header ?? "") === false;
    // A plain server sends few headers, so that sign yields to anyone's word.
    if (!isUnread && grounds.recorders.every(({ voucher }) => voucher)) return { name, standing: "vouched" };
    return isStripped || isUnread
      ? { name, standing: "refuted", habit: "stripped-headers" }
      : { name, standing: "unshown" };
  }

  /** A recorder treats all exchanges alike, so a part that it kept right elsewhere is one that it keeps. */
  private isShown({ name, about: only }: CapturePremise, grounds: Grounds, recorder: Recorder): boolean {
    const { clause, side, part, header, handling, about } = grounds;
    // A server that refused a request saw its flaw too.
    if (side === "request" && handling === "refused" && name !== "distinct") return true;
    switch (name) {
      case "live":
        // Some services do answer `{}`, so it takes a reply that the contract knows to lack its body.
        if (only === FILLED) return !recorder.habits.has("absent-body");
        if (only === UNDATED) return !recorder.keepsHeader("response", "date");
        return !this.recorders.playbacksOf(recorder).holds(only ?? "");
      case "body":
        if (part !== "body") return true;
        // Bodies that had no empty value come out right from a recorder that drops those.
        if (grounds.isInWhole && !recorder.keepsEmptyValues) return false;
        if (grounds.isInWhole && side === "response" && recorder.replyReach.looksPruned) return false;
        return (
          (recorder.hasSignedBody &&
            !clause.verifiesSignatures &&
            (side !== "response" || recorder.keepsReplies)) ||
          this.passedIn(clause, recorder, about)
        );
      case "header":
        return side !== undefined && recorder.keepsHeader(side, header ?? "");
      case "status":
        return recorder.keepsStatuses;
      case "url":
        // What passed only once it was restored shows that the recorder does not keep queries.
        return !recorder.habits.has("restored-url") && this.passedIn(clause, recorder, about);
      case "contrast":
        // Pruning spares short replies, so those say nothing for it.
        if (side === "response" && part === "body" && recorder.replyReach.looksPruned) return false;
        return this.passedIn(clause, recorder, only);
      default:
        return false;
    }
  }
}
