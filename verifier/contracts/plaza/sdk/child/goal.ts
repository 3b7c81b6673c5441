// What holds for every call that seeks one transcript: the options of each choice, in order.
import { getOrCreate } from "../../../../base/collections.js";
import type { TranscriptName } from "../../constructions/artifacts.js";
import type { Job } from "../job.js";
import { isFamiliar, nameOf, type Holder, type Option } from "./names.js";
import { holdersOf } from "./values.js";

/** For each choice, the id of the option taken. */
export type Picks = ReadonlyMap<string, string>;

const [MOST_MEMBERS, UNRELATED_LABEL] = [300, 7];
/** A channel's state, and the transcript that leads to it. */
const STATES = new Map(
  Object.entries({ offered: "offer", pending: "offer", accepted: "accept", active: "accept" }),
);
const OPERATIONS = ["key_publish", "channel_offer", "channel_accept", "send", "ack"].map(
  (each) => `private_${each}`,
);
/** What the contract says that a transcript or its request holds, and a caller is apt to pass by itself. */
const ROUTE = ["any.origin", "any.connection_id", "any.channel_id"];
const EXPECTED: Partial<Record<TranscriptName, readonly string[]>> = {
  offer: [...ROUTE, "offer.expires_at"],
  acceptance: [...ROUTE, "offer.offer_digest"],
  envelope: ["envelope.ciphertext"],
  acknowledgement: [...ROUTE, "envelope.message_id", "party.key_id", "envelope.envelope_digest"],
};

export function inOrder(ids: readonly string[], first?: string): Option[] {
  return ids.map((id, rank) => ({ id, cost: id === first ? -2 : Math.min(rank, 1 + (rank >> 2)) }));
}

const camel = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

export class Goal {
  readonly holders: readonly Holder[];
  readonly expected: readonly string[];
  private readonly options = new Map<string, readonly Option[]>();

  constructor(
    readonly name: TranscriptName,
    private readonly code: Pick<Job, "labels" | "shapes">,
    /** The picks that were proved for other transcripts. An SDK keeps to its habits, so these go first. */
    private readonly habits: Picks = new Map(),
  ) {
    this.holders = holdersOf(name);
    this.expected = EXPECTED[name] ?? [];
  }

  /** The first costs 0, and each other at least 1. */
  optionsOf(choice: string, list: () => readonly Option[]): readonly Option[] {
    return getOrCreate(this.options, choice, () => {
      const all = list().toSorted((a, b) => a.cost - b.cost);
      const first = all.find(({ id }) => id === this.habits.get(choice)) ?? all[0]!;
      const rest = all.filter((each) => each !== first);
      return [
        { id: first.id, cost: 0 },
        ...rest.map(({ id, cost }) => ({ id, cost: 1 + cost - all[0]!.cost })),
      ];
    });
  }

  /** For a function that serves several transcripts, the strings in the code: first those that name this one. */
  labels(): Option[] {
    const wanted = nameOf(this.name).words;
    const guessed = [...new Set([this.name, wanted.join("-"), ...OPERATIONS])];
    return [...guessed, ...this.code.labels].map((id, index) => {
      const { words } = nameOf(STATES.get(id) ?? id);
      const shared = wanted.filter((word) => words.includes(word)).length;
      const cost = wanted.length + words.length - 2 * shared + (index < guessed.length ? 1 : 0);
      return { id, cost: shared > 0 ? cost : UNRELATED_LABEL };
    });
  }

  /** The members that an object may show when it is copied or serialised, given those of the artifact on the wire. */
  memberLists(wire: string[]): Option[] {
    const unsigned = wire.filter((name) => !name.endsWith("signature"));
    const requests = wire.includes("suite") ? [] : [unsigned, wire].map((names) => ["operation", ...names]);
    const lists = [unsigned, wire, unsigned.filter((name) => name !== "ciphertext"), ...requests];
    const everything = [...wire, ...this.code.labels.filter(isFamiliar)].slice(0, MOST_MEMBERS);
    const shapes = this.code.shapes.filter((names) => names.filter(isFamiliar).length > names.length * 0.6);
    const byCost = [lists, [...lists.map((names) => names.map(camel)), everything], [...shapes, []]];
    return byCost.flatMap((each, cost) => each.map((names) => ({ id: [...new Set(names)].join(), cost })));
  }
}
