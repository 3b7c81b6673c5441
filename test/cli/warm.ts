// Runs the built command in a thread that stays, so that Node and the command's code start only once. It is for tests of
// what a command says and writes. Pipes, signals, limits, time zones, plug-ins and child programs need run.ts.
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { COMMAND } from "./run.js";

const TIMEOUT_MS = 60_000;

const { port1: port, port2 } = new MessageChannel();
const done = new Int32Array(new SharedArrayBuffer(4));
new Worker(new URL("warm-thread.mjs", import.meta.url), {
  execArgv: [],
  // Left unread, since the thread replaces them.
  stdout: true,
  stderr: true,
  workerData: { command: COMMAND, port: port2, done },
  transferList: [port2],
}).unref();

export function wireproof(args: string[], { cwd = ".", env = {}, input = "" } = {}) {
  // A thread has no working folder of its own.
  const home = process.cwd();
  process.chdir(cwd);
  Atomics.store(done, 0, 0);
  port.postMessage({ args, env, input });
  const waited = Atomics.wait(done, 0, 0, TIMEOUT_MS);
  process.chdir(home);
  if (waited === "timed-out") throw new Error(`wireproof ${args.join(" ")} did not end`);
  return receiveMessageOnPort(port).message;
}
