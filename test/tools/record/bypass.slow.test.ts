// A request that the recorder cannot see must not turn a lawful service's reply into a violation.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import t from "tap";
import { scratchFolder } from "../../cli/run.js";
import { entriesIn, send, serve, start } from "./proxy-support.js";

const gapsIn = (path) => entriesIn(path).map(({ _wireproof }) => _wireproof.gaps);

t.test("the proxy notices a connection past it, and not its own or an earlier one", async (t) => {
  const service = await serve(t, (response) => response.end("{}"));
  for (const isBypassed of [true, false]) {
    const out = join(scratchFolder(t), "run.jsonl");
    const proxy = await start(t, [
      process.execPath,
      "dist/wireproof.js",
      "record",
      "--out",
      out,
      "--proxy",
      service.url,
    ]);
    await send(proxy.address);
    if (isBypassed) await send(service.url);
    await send(proxy.address);
    await proxy.stop();
    t.same(gapsIn(out), isBypassed || process.platform !== "linux" ? [2, 2] : [0, 0]);
  }
});

t.test("a command that loads a native addon may have connected unseen", async (t) => {
  const service = await serve(t, (response) => response.end("{}"));
  const out = join(scratchFolder(t), "run.jsonl");
  const script = `fetch("${service.url}").then(() => process.dlopen({}, "absent.node")).catch(() => {})`;
  const record = ["dist/wireproof.js", "record", "--all", "--out", out, "--", process.execPath, "-e", script];
  await once(spawn(process.execPath, record), "close");
  t.same(gapsIn(out), [2]);
});
