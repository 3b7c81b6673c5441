// One request over node:http(s), which follows no redirect and adds no header that a capture would miss.
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { VERSION } from "../../base/version.js";
import { OversizedReply, type ProbeRequest } from "./plan.js";
import { REPLY_BYTES } from "./bounds.js";

export interface RawReply {
  readonly status: number;
  readonly headers: [string, string][];
  readonly body: Buffer;
}

export type Transport = (request: ProbeRequest, signal: AbortSignal) => Promise<RawReply>;

export function withWireHeaders(request: ProbeRequest): ProbeRequest {
  const { body } = request;
  const headers = {
    accept: "application/json",
    "user-agent": `wireproof-probe/${VERSION}`,
    // Node gives a DELETE body no framing unless its length is stated.
    ...(body !== undefined && {
      "content-type": "application/json",
      "content-length": String(Buffer.byteLength(body)),
    }),
    ...request.headers,
  };
  return { ...request, headers };
}

export const overHttp: Transport = async ({ method, url, headers, body }, signal) => {
  const send = url.startsWith("https:") ? httpsRequest : httpRequest;
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    // A server may close a connection after refusing a body unread, so none is reused.
    send(url, { method, headers, signal, agent: false }, resolve).on("error", reject).end(body);
  });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > REPLY_BYTES)
      throw new OversizedReply(`the reply is over ${REPLY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return {
    status: reply.statusCode ?? 0,
    headers: Object.entries(reply.headersDistinct).flatMap(([name, values = []]) =>
      values.map((value): [string, string] => [name, value]),
    ),
    body: Buffer.concat(chunks),
  };
};
