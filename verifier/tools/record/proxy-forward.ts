// One request to the target, and its whole reply.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { MIB } from "../../formats/limits.js";
import { headerList, type HeaderList } from "./proxy-headers.js";

/** Two bodies of this size fit one entry that the reader accepts, even if JSON escapes every byte. */
export const MOST_BODY_BYTES = 10 * MIB;
export const BODY_LIMIT = `the limit of ${MOST_BODY_BYTES / MIB} MiB`;

export interface Outgoing {
  readonly method: string;
  /** Path and query as the client wrote them. */
  readonly path: string;
  readonly headers: HeaderList;
  readonly body: Buffer;
}

export interface Answer {
  readonly status: number;
  readonly statusText: string | undefined;
  readonly headers: HeaderList;
  readonly body: Buffer;
}

/** Undefined as soon as the body passes the limit. The rest is left unread. */
export async function readBody(message: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((length += chunk.length) > MOST_BODY_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Only `target` decides where the connection goes: the path is never resolved against it. */
export async function forward(target: URL, outgoing: Outgoing, signal: AbortSignal): Promise<Answer> {
  const { method, path, headers } = outgoing;
  const request = (target.protocol === "https:" ? https : http).request(target.origin, {
    method,
    path,
    headers: headers.flat(),
    signal,
    // A reused connection may be closing, which would lose a reply that the service never withheld.
    agent: false,
    rejectUnauthorized: true,
  });
  // After the reply's headers, a failure shows in its body too.
  request.on("error", () => undefined).end(outgoing.body);
  try {
    const [reply] = (await once(request, "response", { signal })) as [IncomingMessage];
    const body = await readBody(reply);
    // A body that ends with its connection looks complete when we close that ourselves.
    signal.throwIfAborted();
    if (!body) throw new Error(`the reply is larger than ${BODY_LIMIT}`);
    const { statusCode, statusMessage, rawHeaders } = reply;
    return { status: statusCode!, statusText: statusMessage, headers: headerList(rawHeaders), body };
  } finally {
    request.destroy();
  }
}
