import { once } from "node:events";

/** Starts an HTTP/2 server that keeps each request's headers, as they arrived, in `seen`. */
export async function serveHttp2(t, server, answer) {
  const seen = [];
  server.on("stream", (stream, headers, _, raw) => {
    seen.push(raw);
    stream
      .on("error", () => {})
      .on("end", () => answer(stream, headers))
      .resume();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => void server.close());
  return { seen, host: `127.0.0.1:${server.address().port}` };
}

export const flat = ({ headers }) => headers.flatMap(({ name, value }) => [name, value]);
export const namesOf = (raw) => raw.filter((_, index) => index % 2 === 0);
