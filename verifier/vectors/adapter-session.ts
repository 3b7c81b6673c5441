// Questions and answers with an adapter, which is started afresh after each breach of the protocol.
import { WireproofError } from "../errors.js";
import { AdapterProcess } from "./adapter-process.js";
import { type Breach, type Greeting, HELLO, readAnswer, readGreeting, strayLine } from "./protocol.js";
import type { Answer } from "./result.schema.js";

export interface Request {
  op: string;
  input: unknown;
}

/** What a run needs of an adapter. */
export interface Adapter {
  greet(): Promise<Greeting | Breach>;
  /** `roomBytes` is how much longer than usual the answer may be. */
  ask(request: Request, roomBytes: number): Promise<Answer | Breach>;
  /** Ends it, and tells of anything that it printed after its last answer. */
  close(): Promise<Breach | undefined>;
}

const LINE_BYTES = 64 * 1024;
/** A short timeout is meant for answers, not for a runtime that is still loading. */
const LEAST_START_MS = 10_000;
const FAREWELL_MS = 1000;

export class AdapterSession implements Adapter {
  private process: AdapterProcess | undefined;
  private nextId = 0;

  constructor(
    private readonly command: readonly string[],
    private readonly timeoutMs: number,
    private readonly onStderr: (text: string) => void,
  ) {}

  async greet(): Promise<Greeting | Breach> {
    this.process = await AdapterProcess.start(this.command, this.onStderr);
    this.nextId = 0;
    const answer = await this.exchange(HELLO, Math.max(this.timeoutMs, LEAST_START_MS), 0);
    const greeting = "error" in answer ? answer : readGreeting(answer);
    if ("error" in greeting) await this.stop();
    return greeting;
  }

  async ask(request: Request, roomBytes: number): Promise<Answer | Breach> {
    const trouble = this.process ? undefined : await this.restart();
    if (trouble) return { error: `could not be restarted: ${trouble}`, stalled: true };
    const answer = await this.exchange(request, this.timeoutMs, roomBytes);
    // What it prints next could no longer be paired with a request.
    if ("error" in answer) await this.stop();
    return answer;
  }

  async close(): Promise<Breach | undefined> {
    this.process?.endInput();
    const heard = await this.process?.read(FAREWELL_MS, LINE_BYTES);
    await this.stop();
    if (heard?.kind === "flood") return flood(LINE_BYTES);
    return heard?.kind === "line" ? strayLine(heard.text) : undefined;
  }

  private async restart(): Promise<string | undefined> {
    try {
      const greeting = await this.greet();
      return "error" in greeting ? `it ${greeting.error}` : undefined;
    } catch (error) {
      if (error instanceof WireproofError) return error.message;
      throw error;
    }
  }

  private async exchange({ op, input }: Request, ms: number, roomBytes: number): Promise<Answer | Breach> {
    const id = this.nextId++;
    this.process!.write(JSON.stringify({ id, op, input }));
    const heard = await this.process!.read(ms, LINE_BYTES + roomBytes);
    switch (heard.kind) {
      case "line":
        return readAnswer(heard.text, id);
      case "flood":
        return flood(LINE_BYTES + roomBytes);
      case "end":
        return { error: `ended with ${heard.how} before it answered` };
      case "silence":
        return {
          error: `gave no answer in ${ms / 1000} s (does it end each answer with a line feed, and flush?)`,
          stalled: true,
        };
    }
  }

  private async stop(): Promise<void> {
    await this.process?.stop();
    this.process = undefined;
  }
}

function flood(mostBytes: number): Breach {
  return { error: `printed a line longer than the limit of ${mostBytes} bytes` };
}
