// The other side of warm.ts: for each message, gives the command a process as good as new and runs its entry again.
import { Buffer } from "node:buffer";
import { openSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { devNull } from "node:os";
import process from "node:process";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import v8 from "node:v8";
import { workerData } from "node:worker_threads";

const { command, port, done } = workerData;
const fd = openSync(devNull, "w");
let runs = 0;

// The command's flags would reach the tests' own thread.
v8.setFlagsFromString = () => {};
syncBuiltinESMExports();

port.on("message", async ({ args, env, input }) => {
  const [stdin, stdout, stderr] = [0, 1, 2].map(() => Object.assign(new PassThrough(), { fd }));
  for (const [name, value] of Object.entries({ stdin, stdout, stderr }))
    Object.defineProperty(process, name, { value, configurable: true });
  Object.assign(process, { argv: [process.execPath, command, ...args], env, exitCode: 0 });
  stdin.end(Buffer.from(input));
  const printed = [text(stdout), text(stderr)];

  // Under a new URL the entry runs afresh, and its chunks stay loaded.
  await import(`${pathToFileURL(command)}?${++runs}`);
  process.removeAllListeners("uncaughtException");
  for (const stream of [stdout, stderr]) stream.end();
  port.postMessage({ status: process.exitCode, stdout: await printed[0], stderr: await printed[1] });
  Atomics.store(done, 0, 1);
  Atomics.notify(done, 0);
});
