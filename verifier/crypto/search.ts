// Finds the fewest wrong choices that reproduce a signature, a tag or a digest. A cause is named only once the
// bytes prove it, and its words are fixed text, so that they hold no value from a capture.

/**
 * The wrong choices at one step of a construction, by the words that name them. Each changes what the step gives.
 * Steps that share a name are one habit, and depart together. A `#tag` in a name is not shown.
 */
export type Choices<Value, Context = undefined> = Readonly<
  Record<string, (value: Value, context: Context) => Value>
>;

/** Gives the right value, unless the search is trying some of these choices. */
export interface Choose {
  <Value>(right: NoInfer<Value>, wrong: Choices<Value>): Value;
  <Value, Context>(right: NoInfer<Value>, wrong: Choices<Value, Context>, context: Context): Value;
}

export interface Puzzle<Made extends string | readonly string[]> {
  /** Runs the construction. It gives several results where more than one form is lawful. */
  build(choose: Choose): readonly Made[];
  fits(made: Made): boolean;
}

const RARE = "#rare";

export function wordsOf(name: string): string {
  return name.replace(/#(rare|\d+)/g, "");
}

export function worded<Value>(
  word: (name: string) => string,
  table: Readonly<Record<string, Value>>,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(table).map(([name, value]) => [word(name), value]));
}

/** These are combined with others only after the common ones have been. */
export function rare<Value>(table: Readonly<Record<string, Value>>): Record<string, Value> {
  return worded((name) => name + RARE, table);
}

/** Forms of one mistake. */
export function several<Value>(name: string, forms: readonly Value[]): Record<string, Value> {
  return Object.fromEntries(forms.map((form, index) => [`${name}#${index}`, form]));
}

/** One mistake that may have taken any item of a list, which is known only later. */
export function anyOf<Value>(name: string, most: number, form: (at: number) => Value): Record<string, Value> {
  return rare(
    several(
      name,
      Array.from({ length: most }, (_, at) => form(at)),
    ),
  );
}

/** Choices that take no notice of the right value. */
export function instead<Value>(table: Readonly<Record<string, Value>>): Record<string, () => Value> {
  return Object.fromEntries(Object.entries(table).map(([name, value]) => [name, () => value]));
}

type Cause = readonly string[];

function* subsets(names: readonly string[], size: number): Generator<string[]> {
  if (size === 0) return yield [];
  for (const [index, last] of names.entries())
    for (const others of subsets(names.slice(0, index), size - 1)) yield [...others, last];
}

/** The likeliest first. */
function* combinations(names: readonly string[]): Generator<string[]> {
  const common = names.filter((name) => !name.includes(RARE));
  const others = names.filter((name) => name.includes(RARE));
  yield* subsets(common, 2);
  for (const other of others) for (const name of common) yield [name, other];
  yield* subsets(common, 3);
  yield* subsets(others, 2);
}

/** A longer result costs one more try for each this many bytes. */
const BYTES_PER_TRY = 8192;

class Search<Made extends string | readonly string[]> {
  private readonly tried = new Set<string>();
  private spent = 0;

  constructor(private readonly puzzle: Puzzle<Made>) {}

  /** The part of this cause that shows in the bytes, if they fit. */
  test(cause: Cause): Cause | undefined {
    const before = this.spent;
    const fitting = this.build(cause).find((made) => {
      const key = String(made);
      if (this.tried.has(key)) return false;
      this.tried.add(key);
      this.spent += 1 + Math.floor(key.length / BYTES_PER_TRY);
      return this.puzzle.fits(made);
    });
    // Building is much cheaper than testing.
    if (this.spent === before) this.spent += 0.25;
    if (fitting === undefined) return undefined;
    return cause.reduce((needed, name) => {
      const fewer = needed.filter((other) => other !== name);
      return this.build(fewer).map(String).includes(String(fitting)) ? fewer : needed;
    }, cause);
  }

  run(tries: number): Cause | undefined {
    const offered = new Set<string>();
    this.build([], offered);
    const names = [...offered];
    const effective: string[] = [];
    let found = this.test([]);
    for (const name of names.toSorted((a, b) => Number(a.includes(RARE)) - Number(b.includes(RARE)))) {
      if (found || this.spent >= tries) return found;
      const results = this.tried.size;
      found = this.test([name]);
      if (this.tried.size > results) effective.push(name);
    }
    for (const cause of combinations(effective)) {
      if (found || this.spent >= tries) break;
      found = this.test(cause.sort((a, b) => names.indexOf(a) - names.indexOf(b)));
    }
    return found;
  }

  private build(cause: Cause, offered?: Set<string>): readonly Made[] {
    const choose = <Value>(right: Value, wrong: Choices<Value, never>, context?: unknown): Value => {
      if (offered) for (const name in wrong) offered.add(name);
      return cause.reduce(
        (value, name) => (wrong[name] ? wrong[name](value, context as never) : value),
        right,
      );
    };
    try {
      return this.puzzle.build(choose);
    } catch (error) {
      // These choices cannot be made on this value, as when JSON is nested too deeply to restyle.
      if (error instanceof RangeError || error instanceof URIError) return [];
      throw error;
    }
  }
}

/** After n searches in vain, the next gets this many tries divided by 2n + 1. */
const MOST_TRIES = 4500;
const MOST_IN_VAIN = 12;
const MOST_CAUSES = 48;
/** So many known causes may be tried in vain, and one more for each failure. The cost then grows as a lawful capture's does. */
const FIRST_CREDIT = 1500;

/** Explains the failures of one construction. Many callers share few causes, so those already found come first. */
export class Diagnoser {
  private known: Cause[] = [];
  private inVain = 0;
  private credit = FIRST_CREDIT;

  constructor(private readonly tries = MOST_TRIES) {}

  /** Undefined when no cause is found, and empty when the right choices fit. */
  explain<Made extends string | readonly string[]>(puzzle: Puzzle<Made>): string | undefined {
    if (++this.credit < this.known.length) return undefined;
    const maySearch = this.inVain < MOST_IN_VAIN && this.known.length < MOST_CAUSES;
    const recall = new Search(puzzle);
    let found: Cause | undefined;
    let cause = this.known.find((each) => (found = recall.test(each)));
    this.credit -= cause ? this.known.indexOf(cause) : this.known.length;
    if (!cause && maySearch) cause = found = new Search(puzzle).run(this.tries / (2 * this.inVain + 1));
    if (!cause || !found) return void this.inVain++;
    this.known = [...new Set([cause, ...this.known])];
    return [...new Set(found.map(wordsOf))].join("; ");
  }
}

/** Explains one value that is known. It comes from fewer steps than a signature or a tag, so it gets fewer tries. */
export function explainValue(
  observed: string,
  build: (choose: Choose) => string | readonly string[] | undefined,
): string | undefined {
  const cause = new Diagnoser(MOST_TRIES / 2).explain({
    build: (choose) => [build(choose) ?? []].flat(),
    fits: (made: string) => made === observed,
  });
  return cause || undefined;
}
