/** The step that judges an exchange once its slow checks have answered. */
export type Deferred = () => void;

/** One step that runs these in order. Nearly always there is just one, and then no promise is added. */
export function inTurn(steps: readonly (Promise<Deferred> | Deferred)[]): Promise<Deferred> | Deferred {
  if (steps.length <= 1) return steps[0] ?? ((): void => {});
  return Promise.all(steps).then((ready) => (): void => ready.forEach((step) => step()));
}

/** Enough verifications to keep the other threads busy while the main thread parses and judges. */
const MOST_IN_FLIGHT = 128;

/** Lets slow checks overlap, and still runs the step that each yields in the order they were added. */
export class VerifyAhead {
  private readonly waiting: (Promise<Deferred> | Deferred)[] = [];

  get isFull(): boolean {
    return this.waiting.length >= MOST_IN_FLIGHT;
  }

  add(step: Promise<Deferred> | Deferred): void {
    this.waiting.push(step);
  }

  /** Runs the oldest steps, leaving enough in flight that the other threads never idle. */
  makeRoom(): Promise<void> {
    return this.run(MOST_IN_FLIGHT / 4);
  }

  finish(): Promise<void> {
    return this.run(this.waiting.length);
  }

  private async run(count: number): Promise<void> {
    for (const step of await Promise.all(this.waiting.splice(0, count))) step();
  }
}
