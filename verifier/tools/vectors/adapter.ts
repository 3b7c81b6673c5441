// Questions and answers with an adapter, which is started afresh after each breach of the protocol.
import { WireproofError } from "../../base/errors.js";
import { inert } from "../../base/inert.js";
import { isObject } from "../../base/members.js";
import { pathPastDepth } from "../../base/schema-problem.js";
import { shortened } from "../../base/words.js";
import { parseJson } from "../../crypto/encodings.js";
import { AdapterProcess, type Heard } from "./adapter-process.js";
import type { Answer } from "./result.schema.js";

/** docs/vectors.md is the protocol's reference. */
export const HELLO = { op: "hello", input: { protocol: 1 } };

/** The adapter did not keep to the protocol, which says nothing about its verdict. */
export interface Breach {
  error: string;
  /** It cost a whole timeout, or the adapter is gone for good. */
  stalled?: true;
  /** Set where the previous vector may be the cause: the error as that vector would report it. */
  ifLate?: string;
}

interface Greeting {
  name: string;
  ops: string[];
}

const DEEPEST = 64;
const LONGEST_QUOTE = 200;

export function clipped(text: string): string {
  return shortened(text, LONGEST_QUOTE);
}

function strayLine(line: string): Breach {
  const shown = clipped(line) || "(an empty line)";
  return { error: `printed a line that is no answer (logs belong on standard error): ${shown}` };
}

export function readAnswer(line: string, id: number): Answer | Breach {
  const message = parseJson(line);
  if (message === undefined && line.startsWith("{"))
    return { error: `printed a line that is not one whole JSON object: ${clipped(line)}` };
  if (!isObject(message) || !["id", "output", "reject"].some((name) => name in message))
    return strayLine(line);
  if (pathPastDepth(message, DEEPEST)) return { error: `answered with JSON nested past ${DEEPEST} levels` };
  if (message.id !== id) return { error: `answered without the request's id, ${id}: ${clipped(line)}` };

  // Typed languages write the member that they leave unset as null.
  const { output = null, reject = null } = message;
  if (isObject(output) && reject === null) return { output };
  if (typeof reject === "string" && output === null) return { reject: clipped(reject) };
  return {
    error: `answered without exactly one of "output" (an object) and "reject" (text): ${clipped(line)}`,
  };
}

export function readGreeting(answer: Answer): Greeting | Breach {
  const { name, ops } = answer.output ?? {};
  if (typeof name === "string" && Array.isArray(ops) && ops.every((op) => typeof op === "string"))
    return { name: clipped(name), ops };
  return { error: 'did not answer with {"id":0,"output":{"name":"...","ops":["..."]}}' };
}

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
/** What npm, pnpm and Yarn print on standard output before they run a script. */
const BANNER = { line: /^$|^[>$]( |$)|^yarn run v/, mostLines: 40 };

export class AdapterSession implements Adapter {
  private process: AdapterProcess | undefined;
  /** Only hello is 0, and no other id recurs, so an adapter must echo what it is sent. */
  private nextId = 1;
  /** Whether this process has answered a vector. */
  private hasAnswered = false;

  constructor(
    private readonly command: readonly string[],
    private readonly timeoutMs: number,
    private readonly onStderr: (line: string) => void,
  ) {}

  async greet(): Promise<Greeting | Breach> {
    this.process = await AdapterProcess.start(this.command, this.onStderr);
    this.hasAnswered = false;
    const answer = await this.exchange(0, HELLO, Math.max(this.timeoutMs, LEAST_START_MS), 0);
    const greeting = "error" in answer ? answer : readGreeting(answer);
    if ("error" in greeting) await this.stop();
    return greeting;
  }

  async ask(request: Request, roomBytes: number): Promise<Answer | Breach> {
    const trouble = this.process ? undefined : await this.restart();
    if (trouble) return { error: `could not be restarted: ${trouble}`, stalled: true };
    const answer = await this.exchange(this.nextId++, request, this.timeoutMs, roomBytes);
    // What it prints next could no longer be paired with a request.
    if ("error" in answer) await this.stop();
    else this.hasAnswered = true;
    return answer;
  }

  async close(): Promise<Breach | undefined> {
    this.process?.endInput();
    const heard = await this.process?.read(FAREWELL_MS, LINE_BYTES);
    await this.stop();
    return heard?.kind === "line" || heard?.kind === "flood" ? { error: late(heard, 0) } : undefined;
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

  private async exchange(id: number, request: Request, ms: number, room: number): Promise<Answer | Breach> {
    // Some line readers, Node 24's among them, end a line at U+2028, which JSON leaves as it is.
    this.process!.write(inert(JSON.stringify({ id, op: request.op, input: request.input })));
    let heard = await this.process!.read(ms, LINE_BYTES + room);
    for (let left = id === 0 ? BANNER.mostLines : 0; left > 0 && isBanner(heard); left--)
      heard = await this.process!.read(ms, LINE_BYTES);
    if (heard.kind === "silence") return silence(ms);
    const reply = heard.kind === "line" ? readAnswer(heard.text, id) : { error: fault(heard, room) };
    return "error" in reply && this.hasAnswered ? { ...reply, ifLate: late(heard, room) } : reply;
  }

  private async stop(): Promise<void> {
    await this.process?.stop();
    this.process = undefined;
  }
}

function isBanner(heard: Heard): boolean {
  return heard.kind === "line" && BANNER.line.test(heard.text);
}

function silence(ms: number): Breach {
  const hint = "end each answer with a line feed and flush it, or raise --timeout";
  return { error: `gave no answer in ${ms / 1000} s (${hint})`, stalled: true };
}

function fault(heard: Exclude<Heard, { kind: "silence" }>, room: number): string {
  if (heard.kind === "line") return strayLine(heard.text).error;
  if (heard.kind === "end") return `ended with ${heard.how}`;
  return `printed a line longer than the limit of ${LINE_BYTES + room} bytes`;
}

function late(heard: Exclude<Heard, { kind: "silence" }>, room: number): string {
  return `answered, and then ${fault(heard, room)}`;
}
