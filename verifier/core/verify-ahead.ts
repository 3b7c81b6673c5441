/** Enough verifications to keep the other threads busy while the main thread judges. */
const MOST_IN_FLIGHT = 256;
/** A waiting step holds its exchange, parsed, so large ones may not pile up. */
const MOST_CHARACTERS = 1_000_000;
/** One stage's code stays in the processor's cache for a whole batch, which makes it up to twice as fast. */
const STAGED_TOGETHER = 32;

interface Waiting<Answer = unknown> {
  readonly answer: Answer | Promise<Answer>;
  step(answer: Answer): void;
  characters: number;
}

/** Lets slow checks overlap, and still runs the step that waits for each in the order they were added. */
export class VerifyAhead {
  private readonly waiting: Waiting[] = [];
  private readonly staged: Iterator<void>[] = [];
  private characters = 0;
  private stagedCharacters = 0;
  /** How many of the waiting have yet to be given their answer. */
  private promised = 0;

  get isFull(): boolean {
    return (
      this.waiting.length >= (this.promised > 0 ? MOST_IN_FLIGHT : STAGED_TOGETHER) ||
      this.staged.length >= STAGED_TOGETHER ||
      this.characters + this.stagedCharacters > MOST_CHARACTERS
    );
  }

  add<Answer>(answer: Answer | Promise<Answer>, step: (answer: Answer) => void): void {
    if (answer instanceof Promise) this.promised++;
    this.waiting.push({ answer, step, characters: 0 });
  }

  addStages(stages: Iterator<void>): void {
    this.staged.push(stages);
  }

  /** Says how much the latest step may hold. */
  hold(characters: number): void {
    if (this.staged.length > 0) return void (this.stagedCharacters += characters);
    const latest = this.waiting.at(-1);
    if (!latest) return;
    latest.characters += characters;
    this.characters += characters;
  }

  /** Runs the oldest steps, leaving enough in flight that the other threads never idle. */
  async makeRoom(): Promise<void> {
    this.runStages();
    while (this.isFull) await this.run(Math.ceil(this.waiting.length / (this.promised > 0 ? 4 : 1)));
  }

  async finish(): Promise<void> {
    this.runStages();
    while (this.waiting.length > 0) await this.run(this.waiting.length);
  }

  private async run(count: number): Promise<void> {
    const due = this.waiting.splice(0, count);
    const given = due.map(({ answer }) => answer);
    const promised = given.filter((answer) => answer instanceof Promise).length;
    const answers = promised > 0 ? await Promise.all(given) : given;
    this.promised -= promised;
    for (const [index, each] of due.entries()) {
      this.characters -= each.characters;
      each.step(answers[index]);
      if (this.staged.length >= STAGED_TOGETHER) this.runStages();
    }
    this.runStages();
  }

  private runStages(): void {
    for (let left = this.staged.splice(0); left.length > 0;) left = left.filter((each) => !each.next().done);
    // Whatever the stages left waiting may still hold their exchanges.
    this.hold(this.stagedCharacters);
    this.stagedCharacters = 0;
  }
}
