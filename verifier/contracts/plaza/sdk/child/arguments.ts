// The arguments of one call. Each is made when it is first read, and each doubt on the way is a choice that the search can turn.
import { getOrCreate } from "../../../../base/collections.js";
import { inOrder, type Goal, type Picks } from "./goal.js";
import { isFamiliar, meaningsOf, nameOf, type Holder, type Option, type Role } from "./names.js";
import { artifactOf, spellingsOf, type Scene, type Side } from "./values.js";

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

const DEEPEST = 5;
const OTHER: Record<Side, Side> = {
  ...{ initiator: "responder", responder: "initiator" },
  ...{ sender: "recipient", recipient: "sender", lower: "higher", higher: "lower" },
};
const SIGNERS: Partial<Record<Holder, Side>> = {
  ...{ offer: "initiator", acceptance: "responder" },
  ...{ envelope: "sender", acknowledgement: "recipient" },
};
const singular = (name: string): string => name.replace(/ies$/, "y").replace(/s$|By[A-Z].*|_by_.*/g, "");
/** Reading one of these shows that a value was wanted, and not an object. */
const VALUE_TYPES = [String, Date, Number, Buffer, Array];
const isOfValue = (name: string): boolean =>
  !isFamiliar(name) && (/^\d/.test(name) || VALUE_TYPES.some(({ prototype }) => name in Object(prototype)));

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

  choose(key: string, list: () => readonly Option[]): string {
    if (this.taken.has(key)) return this.taken.get(key)!;
    const options = this.goal.optionsOf(key, list);
    const { id, cost } = options.find((each) => each.id === this.picks.get(key)) ?? options[0]!;
    this.choices.set(key, options);
    this.taken.set(key, id);
    this.cost += cost;
    return id;
  }

  private valueOf(text: string, within: Place): unknown {
    const { holders, expected } = this.goal;
    // An acceptance is also about its offer, and an acknowledgement about its envelope.
    const at = holders.indexOf(within.holder);
    const focus = holders.slice(at, at + (within.holder.startsWith("ac") ? 2 : 1));
    // A name means the same wherever it stands alike, so one change mends both parties, and a later transcript inherits it.
    const path = `${focus.at(-1)} ${within.depth === 0 ? within.path : nameOf(within.name).words} ${text}`;
    const meaning = this.choose(path, () =>
      meaningsOf(text, { holders, focus, within: within.name, expected }),
    );
    const deeper = { ...within, path, depth: within.depth + 1 };
    if (!meaning.endsWith(".self")) this.signs += 2 * (this.reads.get(path)?.size ?? 0);
    if (meaning === "absent" || within.depth > DEEPEST) return undefined;
    if (meaning === "method") return () => this.valueOf(`${text}_`, deeper);
    if (meaning === "pair") return this.pair.map((side) => this.valueOf(`${side}_${singular(text)}`, deeper));

    const [holder, value] = meaning.split(".") as [Holder, string];
    const { role, strange } = nameOf(text);
    const owner = role ?? (strange.join("_") || within.owner);
    if (value === "label") return this.choose(`${path} ${this.goal.name}`, () => this.goal.labels());
    // `peer` is the other party of the artifact that holds it, so it is settled here.
    const side = holder === "party" || role ? this.sideOf(owner, within.holder) : undefined;
    if (value !== "self")
      return this.spelled(text, holder, value, holder === "party" ? side! : "sender", within);
    const whose = side ? `=${side}` : holder === "any" ? owner : "";
    const about = holder === "any" ? within.holder : holder;
    return this.objectAt(
      { path, name: text, holder: about, owner: whose, depth: deeper.depth },
      !within.isListed,
    );
  }

  private get pair(): Side[] {
    return this.goal.holders.includes("envelope") ? ["sender", "recipient"] : ["initiator", "responder"];
  }

  private spelled(text: string, holder: Holder, value: string, side: Side, within: Place): unknown {
    const isOfParty = holder === "party";
    if (isOfParty) this.sides.add(this.scene.parties[side]);
    const sources = this.scene.derived.get(isOfParty ? `${value} ${side}` : value);
    const known = sources?.length
      ? sources[Number(this.choose(`source ${value}`, () => inOrder(Object.keys(sources))))]
      : artifactOf(this.scene, holder, side)[value];
    const id = `${within.depth && within.path + within.owner} ${value} ${side}`;
    if (!within.isListed && (known === undefined || this.given.has(id))) this.signs++;
    this.given.add(id);
    if (known === undefined) return undefined;
    // An SDK may take a wire object beside values in forms of its own, so a wire's name has a choice apart.
    const [[family, spellings], { hint }] = [spellingsOf(value), nameOf(text)];
    const style = [family, hint, text === value || text.endsWith("_id"), isOfParty && value.endsWith("_at")];
    const spelling = this.choose(`spelling ${style}`, () => inOrder(Object.keys(spellings), hint));
    return spellings[spelling]!(known as never);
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
      if (name === "get") return get;
      // A table of bundles or fingerprints, by visitor or key.
      const side = this.pair.find((each) => Object.values(this.scene.parties[each] ?? {}).includes(name));
      if (side)
        return become("read") ?? this.valueOf(`${side}_${singular(place.name)}`, { ...place, name: "" });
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
          const wire = Object.keys(artifactOf(this.scene, place.holder, "sender"));
          const keys = this.choose(`${place.path} ${place.holder} keys ${this.goal.name}`, () =>
            this.goal.memberLists(wire),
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
