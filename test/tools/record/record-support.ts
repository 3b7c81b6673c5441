import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { COMMAND, scratchFolder } from "../../cli/run.js";

/** RECORD_NODE runs the recorder and the program on another Node. */
export const NODE = process.env.RECORD_NODE ?? process.execPath;
export const node = (script) => [NODE, "--input-type=module", "-e", script];

/** Not spawnSync, because the servers run in this process. */
export function startRecord(t, args, { out = join(scratchFolder(t), "run.jsonl"), env = {} } = {}) {
  const child = spawn(NODE, [COMMAND, "record", "--out", out, ...args], { env });
  t.teardown(() => child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output))
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const ended = once(child, "close").then(([status]) => ({ status, ...output, out }));
  return { child, ended, out };
}

export const record = (t, args, options = {}) => startRecord(t, args, options).ended;
