/** Enough verifications to keep the other threads busy while the main thread judges. */
const MOST_IN_FLIGHT = 128;
/** A waiting step holds its exchange, parsed, so large ones may not pile up. */
const MOST_CHARACTERS = 1_000_000;

interface Waiting<Answer = unknown> {
  readonly answer: Answer | Promise<Answer>;
  step(answer: Answer): void;
  characters: number;
}

/** Lets slow checks overlap, and still runs the step that waits for each in the order they were added. */
export class VerifyAhead {
  private readonly waiting: Waiting[] = [];
  private characters = 0;

  get isFull(): boolean {
    return this.waiting.length >= MOST_IN_FLIGHT || this.characters > MOST_CHARACTERS;
  }

  add<Answer>(answer: Answer | Promise<Answer>, step: (answer: Answer) => void): void {
    this.waiting.push({ answer, step, characters: 0 });
  }

  /** Says how much the latest step may hold. */
  hold(characters: number): void {
    const latest = this.waiting.at(-1);
    if (!latest) return;
    latest.characters += characters;
    this.characters += characters;
  }

  /** Runs the oldest steps, leaving enough in flight that the other threads never idle. */
  async makeRoom(): Promise<void> {
    while (this.isFull) await this.run(Math.ceil(this.waiting.length / 4));
  }

  async finish(): Promise<void> {
    while (this.waiting.length > 0) await this.run(this.waiting.length);
  }

  private async run(count: number): Promise<void> {
    const due = this.waiting.splice(0, count);
    const answers = await Promise.all(due.map(({ answer }) => answer));
    for (const [index, each] of due.entries()) {
      this.characters -= each.characters;
      each.step(answers[index]);
    }
  }
}
