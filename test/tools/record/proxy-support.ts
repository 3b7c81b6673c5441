import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";

/** A loopback server that keeps each request it gets in `seen`. */
export async function serve(t, answer, create: (handler) => ReturnType<typeof createServer> = createServer) {
  const seen = [];
  const server = create(async (incoming, response) => {
    const { method, url, rawHeaders } = incoming;
    seen.push({ method, url, rawHeaders, body: await buffer(incoming) });
    answer(response, incoming);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  t.teardown(stop);
  const host = `127.0.0.1:${server.address().port}`;
  return { seen, host, url: `http://${host}`, stop };
}

/** Unlike fetch, this sends the path as given and decodes nothing. */
export async function send(url, { body = undefined, ...options } = {}) {
  const [reply] = await once(request(url, { agent: false, ...options }).end(body), "response");
  return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
}

/** Starts a program, and waits for the line of its output that holds `ready`. */
export async function start(t, [program, ...args], ready = /^http.*/, env = {}) {
  const child = spawn(program, args, { env });
  t.teardown(() => child.kill("SIGKILL"));
  const closed = once(child, "close");
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  const address = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => ready.test(line) && resolve(ready.exec(line)[0]));
    closed.then(() => reject(new Error(`${program} ended early: ${stderr}`)));
  });
  const stop = async (signal = "SIGINT") => {
    child.kill(signal);
    return { status: (await closed)[0], stderr };
  };
  return { address, stop };
}

export function entriesIn(path) {
  return readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}
