// Runs inside every process under test. Orders come in a file, since tests start commands with no environment.
import dns from "node:dns";
import { appendFileSync, readFileSync } from "node:fs";
import { isIP } from "node:net";

export interface Orders {
  readonly mutant?: string;
  /** The top-level subtests to run. Without it all run, and what each reaches is logged. */
  readonly only?: string[];
}

export interface LogLine {
  readonly event: "loaded" | "started" | "passed" | "failed" | "exited";
  readonly name: string;
  readonly seconds: number;
  readonly reached: string[];
}

const SNAPSHOT = "<snapshot>";
export const orders = JSON.parse(readFileSync(`${SNAPSHOT}/orders.json`, "utf8")) as Orders;
const { mutant, only } = orders;
const reached = new Set<string>();
let spent = 0;

export const stryMutAct_9fa48 = (id: string): boolean => id === mutant;

export function stryCov_9fa48(...ids: string[]): void {
  if (!only) for (const id of ids) reached.add(id);
}

/** Logs the CPU time and the mutants reached since the last line. */
export function log(event: LogLine["event"], name = ""): void {
  const { user, system } = process.cpuUsage();
  const seconds = (user + system) / 1e6 - spent;
  spent += seconds;
  const line: LogLine = { event, name, seconds, reached: [...reached] };
  appendFileSync(`${SNAPSHOT}/log.jsonl`, `${JSON.stringify(line)}\n`);
  reached.clear();
}

process.on("exit", () => log("exited"));

// A mutant must not be able to send a probe to a contract's real origin.
const { lookup } = dns;
dns.lookup = ((host: string, ...rest: unknown[]) => {
  if (host !== "localhost" && !isIP(host)) throw new Error(`${host} is not looked up under mutation`);
  return Reflect.apply(lookup, dns, [host, ...rest]) as void;
}) as typeof lookup;
