// The arguments of one call. Each is made when it is first read, and each doubt on the way is a choice that the search can turn.
import { getOrCreate } from "../../../../base/collections.js";
import type { TranscriptName } from "../../constructions/artifacts.js";
import type { Job } from "../job.js";
import { isFamiliar, meaningsOf, nameOf, type Holder, type Option, type Role } from "./names.js";
import { artifactOf, holdersOf, spellingsOf, type Scene, type Side } from "./values.js";

/** For each choice, the id of the option taken. */
export type Picks = ReadonlyMap<string, string>;

/** A name, or a destructured list. */
export type Parameter = string | readonly Parameter[];

/** The object, or the list of parameters, that a name is read from. */
interface Place {
  /** The choice that made it. */
  readonly path: string;
  readonly name: string;
  readonly holder: Holder;
  /** What says whose values these are: a role, or any word that may stand for one. */
  readonly owner: string;
  readonly depth: number;
  /** It was copied whole, so its members may be read for nothing. */
  isListed?: boolean;
}

const [DEEPEST, MOST_MEMBERS] = [4, 300];
const OPERATIONS = ["key_publish", "channel_offer", "channel_accept", "send", "ack"].map(
  (each) => `private_${each}`,
);
const OTHER: Record<Side, Side> = {
  ...{ initiator: "responder", responder: "initiator" },
  ...{ sender: "recipient", recipient: "sender" },
};
const SIGNERS: Partial<Record<Holder, Side>> = {
  ...{ offer: "initiator", acceptance: "responder" },
  ...{ envelope: "sender", acknowledgement: "recipient" },
};
/** What the contract says that a transcript holds, and that no artifact of its kind has as a member. */
const EXPECTED: Partial<Record<TranscriptName, string>> = {
  ...{ acceptance: "offer_digest", envelope: "ciphertext", acknowledgement: "envelope_digest" },
};
/** Reading one of these shows that a value was wanted, and not an object. */
const VALUE_TYPES = [String, Date, Number, Buffer, Array];
const isOfValue = (name: string): boolean =>
  !isFamiliar(name) && (/^\d/.test(name) || VALUE_TYPES.some(({ prototype }) => name in Object(prototype)));

const inOrder = (ids: readonly string[], first?: string): Option[] =>
  ids.map((id, rank) => ({ id, cost: id === first ? -2 : Math.min(rank, 1 + (rank >> 2)) }));
const camel = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/** What holds for every call that seeks one transcript. */
export class Goal {
  readonly holders: readonly Holder[];
  readonly options = new Map<string, readonly Option[]>();

  constructor(
    readonly name: TranscriptName,
    readonly code: Pick<Job, "labels" | "shapes">,
    /** The picks that were proved for other transcripts. An SDK keeps to its habits, so these go first. */
    readonly habits: Picks = new Map(),
  ) {
    this.holders = holdersOf(name);
  }
}

export class Arguments {
  /** The choices that came up, each with its options from the cheapest, which costs 0. */
  readonly choices = new Map<string, readonly Option[]>();
  readonly taken = new Map<string, string>();
  /** The objects that were never read, or were used as text or bytes. */
  readonly suspects = new Set<string>();
  cost = 0;
  /** Signs of a wrong argument: an object unread or misused, a value missing or given twice. */
  private signs = 0;
  private readonly given = new Set<string>();
  private readonly sides = new Set<unknown>();

  constructor(
    private readonly goal: Goal,
    private readonly scene: Scene,
    private readonly picks: Picks,
    /** The members that this function read from each object in earlier calls. Text in its place would fail unseen. */
    private readonly reads = new Map<string, Set<string>>(),
  ) {}

  /** A channel's transcript that names one party alone is one more sign. */
  get doubts(): number {
    return this.signs + Number(this.sides.size === 1 && /offer|accept/.test(this.goal.name));
  }

  /** `of` tells a factory's parameters from those of the method that is then called. */
  list(parameters: readonly Parameter[], of: string): unknown[] {
    const holder = this.goal.holders[0]!;
    return parameters.map((name, index) => {
      if (typeof name !== "string") return this.list(name, `${of} ${index}`);
      return this.valueOf(name, {
        path: name.length > 1 ? of : `${of} ${index}`,
        name: "",
        holder,
        owner: "",
        depth: 0,
      });
    });
  }

  private choose(key: string, list: () => readonly Option[], variant = ""): string {
    if (this.taken.has(key)) return this.taken.get(key)!;
    const options = getOrCreate(this.goal.options, `${key} ${variant}`, () => {
      const all = list().toSorted((a, b) => a.cost - b.cost);
      const habit = all.find(({ id }) => id === this.goal.habits.get(key));
      const [first, ...rest] = habit ? [habit, ...all.filter((each) => each !== habit)] : all;
      return [
        { id: first!.id, cost: 0 },
        ...rest.map(({ id, cost }) => ({ id, cost: 1 + cost - all[0]!.cost })),
      ];
    });
    const { id, cost } = options.find((each) => each.id === this.picks.get(key)) ?? options[0]!;
    this.choices.set(key, options);
    this.taken.set(key, id);
    this.cost += cost;
    return id;
  }

  private valueOf(text: string, within: Place): unknown {
    const { holders } = this.goal;

    const next = holders[holders.indexOf(within.holder) + 1];
    const focus = /^ac/.test(within.holder) ? [within.holder, next!] : [within.holder];
    // A name means the same wherever it stands alike, so one change mends both parties, and a later transcript inherits it.
    const path = `${focus.at(-1)} ${within.depth === 0 ? within.path : nameOf(within.name).words} ${text}`;
    const expected = EXPECTED[this.goal.name];
    const meaning = this.choose(path, () =>
      meaningsOf(text, { holders, focus, within: within.name, expected }),
    );
    if (!meaning.endsWith(".self")) this.signs += 2 * (this.reads.get(path)?.size ?? 0);
    if (meaning === "absent" || within.depth > DEEPEST) return undefined;
    if (meaning === "pair") {
      const one = text.replace(/ies$/, "y").replace(/s$/, "");
      const roles = holders.includes("envelope") ? ["sender", "recipient"] : ["initiator", "responder"];
      return roles.map((role) =>
        this.valueOf(`${role}_${one}`, { ...within, path, depth: within.depth + 1 }),
      );
    }
    const [holder, value] = meaning.split(".") as [Holder, string];
    const { role, strange, hint } = nameOf(text);
    const owner = role ?? (strange.join("_") || within.owner);
    if (value === "self") {
      const about = holder === "any" ? within.holder : holder;
      // `peer` is the other party of the artifact that holds it, so it is settled here.
      const side = holder === "party" || role ? this.sideOf(owner, within.holder) : undefined;
      const place = {
        path,
        name: text,
        holder: about,
        owner: side ? `=${side}` : owner,
        depth: within.depth + 1,
      };
      return this.objectAt(holder === "any" || side ? place : { ...place, owner: "" }, !within.isListed);
    }
    if (value === "label") return this.choose(`${path} ${this.goal.name}`, () => this.labels());

    const side = holder === "party" ? this.sideOf(owner, within.holder) : "sender";
    if (holder === "party") this.sides.add(this.scene.parties[side]);

    const derived = this.scene.derived.get(holder === "party" ? `${value} ${side}` : value);
    const source =
      derived?.[
        0 in derived ? Number(this.choose(`source ${value}`, () => inOrder(Object.keys(derived)))) : 0
      ];
    const known = derived ? source : artifactOf(this.scene, holder, side)[value];
    const id = `${within.depth && within.path + within.owner} ${value} ${side}`;
    if (!within.isListed && (known === undefined || this.given.has(id))) this.signs++;
    this.given.add(id);
    if (known === undefined) return undefined;
    // An SDK may take a wire object beside values in forms of its own.
    const [family, spellings] = spellingsOf(value);
    const style = `${family} ${hint} ${text === value || text.endsWith("_id")} ${holder === "party" && value.endsWith("_at")}`;
    return spellings[this.choose(`spelling ${style}`, () => inOrder(Object.keys(spellings), hint))]!(
      known as never,
    );
  }

  private sideOf(owner: string, holder: Holder): Side {
    const { holders } = this.goal;
    if (owner.startsWith("=")) return owner.slice(1) as Side;
    if (!holders.includes("offer")) return "sender";
    const signer = SIGNERS[holder] ?? SIGNERS[holders[0]!]!;
    const role = owner as Role;
    const usual = role === "peer" ? OTHER[signer] : role in OTHER ? (role as Side) : signer;
    return this.choose(`side ${holder} ${owner} ${signer}`, () => inOrder([usual, OTHER[usual]])) as Side;
  }

  /** For a function that serves several transcripts, the strings in the code that name this one. */
  private labels(): Option[] {
    const wanted = nameOf(this.goal.name).words;
    return [this.goal.name, ...OPERATIONS, ...this.goal.code.labels].flatMap((id, index) => {
      const { words } = nameOf(id);
      const shared = wanted.filter((word) => words.includes(word)).length;
      const cost = wanted.length + words.length - 2 * shared + (index <= OPERATIONS.length ? 1 : 0);
      return shared > 0 ? [{ id, cost }] : [];
    });
  }

  /** The members that an object shows when it is copied or serialised. */
  private keysAt({ holder, owner }: Place): Option[] {
    const wire = Object.keys(
      artifactOf(this.scene, holder, owner.startsWith("=") ? (owner.slice(1) as Side) : "sender"),
    );
    const unsigned = wire.filter((name) => !name.endsWith("signature"));
    const header = unsigned.filter((name) => name !== "ciphertext");
    const isRequest = holder !== "party" && holder !== "envelope";
    const lists = [
      unsigned,
      wire,
      header,
      ...(isRequest
        ? [
            ["operation", ...unsigned],
            ["operation", ...wire],
          ]
        : []),
    ];
    const shapes = this.goal.code.shapes.filter(
      (names) => names.filter(isFamiliar).length > names.length * 0.6,
    );
    const everything = [...wire, ...this.goal.code.labels.filter(isFamiliar)].slice(0, MOST_MEMBERS);
    const ids = (each: readonly (readonly string[])[], cost: number): Option[] =>
      each.map((names) => ({ id: [...new Set(names)].join(), cost }));
    const camels = lists.map((names) => names.map(camel));
    return [
      ...ids(lists, 0),
      ...ids(camels, 1),
      ...ids([everything], 1),
      ...ids(shapes, 2),
      { id: "", cost: 2 },
    ];
  }

  private objectAt(place: Place, isWanted: boolean): object {
    const members = new Map<string | symbol, unknown>();
    const removed = new Set<string | symbol>();
    let state: "unread" | "read" | "misused" | undefined;
    const become = (next: typeof state): undefined => {
      const isSign = (): number => Number(state === "misused" || (state === "unread" && isWanted));
      this.signs -= isSign();
      if (state !== "misused") state = next;
      this.signs += isSign();
      this.suspects[state === "read" ? "delete" : "add"](place.path);
    };
    become("unread");
    const get = (name: string | symbol): unknown => {
      if (members.has(name) || name === "then" || name === "toJSON") return members.get(name);
      if (name === Symbol.toPrimitive || name === Symbol.iterator) return become("misused");
      if (typeof name === "symbol" || name in Object.prototype) return Reflect.get({}, name);
      if (isOfValue(name)) return become("misused");
      become("read");
      if (state === "read" && !place.isListed && name !== "x" && isFamiliar(name))
        getOrCreate(this.reads, place.path, () => new Set()).add(name);
      return members.set(name, this.valueOf(name, place)).get(name);
    };
    return new Proxy(
      {},
      {
        get: (_, name) => get(name),
        has: (_, name) => get(name) !== undefined,
        set: (_, name, value) => Boolean(members.set(name, value)),
        deleteProperty: (_, name) => Boolean(removed.add(name) && members.set(name, undefined)),
        ownKeys: () => {
          place.isListed = true;
          const keys = this.choose(
            `${place.path} keys ${this.goal.name}`,
            () => this.keysAt(place),
            place.holder,
          );
          return keys.split(",").filter((name) => name && !removed.has(name));
        },
        getOwnPropertyDescriptor: (_, name) => {
          const value = get(name);
          return value === undefined
            ? undefined
            : { value, enumerable: true, configurable: true, writable: true };
        },
      },
    );
  }
}
