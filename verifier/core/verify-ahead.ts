/** The step that judges an exchange once its slow checks have answered. */
export type Deferred = () => void;

/** One step that runs these in order. Nearly always there is just one, and then no promise is added. */
export function inTurn(steps: readonly (Promise<Deferred> | Deferred)[]): Promise<Deferred> | Deferred {
  if (steps.length <= 1) return steps[0] ?? ((): void => {});
  return Promise.all(steps).then((ready) => (): void => ready.forEach((step) => step()));
}

/** Enough verifications to keep the other threads busy while the main thread parses and judges. */
const MOST_IN_FLIGHT = 128;
/** A waiting step holds its exchange, parsed, so large ones may not pile up. */
const MOST_CHARACTERS = 1_000_000;

/** Lets slow checks overlap, and still runs the step that each yields in the order they were added. */
export class VerifyAhead {
  private readonly waiting: (Promise<Deferred> | Deferred)[] = [];
  private readonly sizes: number[] = [];
  private characters = 0;

  get isFull(): boolean {
    return this.waiting.length >= MOST_IN_FLIGHT || this.characters > MOST_CHARACTERS;
  }

  /** `characters` is the size of what the step holds. */
  add(step: Promise<Deferred> | Deferred, characters = 0): void {
    this.waiting.push(step);
    this.sizes.push(characters);
    this.characters += characters;
  }

  /** Runs the oldest steps, leaving enough in flight that the other threads never idle. */
  async makeRoom(): Promise<void> {
    while (this.isFull) await this.run(Math.ceil(this.waiting.length / 4));
  }

  finish(): Promise<void> {
    return this.run(this.waiting.length);
  }

  private async run(count: number): Promise<void> {
    for (const size of this.sizes.splice(0, count)) this.characters -= size;
    for (const step of await Promise.all(this.waiting.splice(0, count))) step();
  }
}
