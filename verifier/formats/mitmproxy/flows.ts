// The flows that mitmproxy saves, one dictionary after another. Bodies are dechunked, and still compressed.
import { isDeepStrictEqual } from "node:util";
import { LIMITS, MIB } from "../../base/limits.js";
import type { Header, HeaderMap } from "../exchange.js";
import type { Found, Remarks, Source } from "../format.js";
import { inputError, limitError } from "../input-error.js";
import type { RecordedBody } from "../repair/body.js";
import type { Recorded } from "../repair/index.js";
import { Malformed, Tnetstrings, type Members, type Value } from "./tnetstrings.js";

/** The first that is one number. Of the members that are read here, only `is_replay` has moved since. */
const OLDEST_FORMAT = 4;
const HTTP_START = /^([A-Z]{3,7} \S+ HTTP\/\d|PRI \* )/;

/** What each count means. `flows_undecoded` is a shortfall, and the others are notes. */
const COUNTED = {
  flows_not_http: "TCP, UDP or DNS flows, which were passed over",
  flows_undecoded: "raw TCP flows that carry HTTP, which mitmproxy did not decode",
  flows_replayed: "requests that mitmproxy's user sent again, for which no client is blamed",
  flows_edited: "flows that were edited in mitmproxy, which count as unreadable",
};

class FlowReader {
  constructor(
    private readonly data: Tnetstrings,
    private readonly name: string,
    private readonly counts: Remarks["counts"],
  ) {}

  /** Undefined for a flow of another protocol. */
  read(value: Value): Recorded | "skipped" | "unreadable" | undefined {
    const { data } = this;
    const flow = data.members(value);
    if (value.type !== "}" || !flow.version) throw new Malformed();
    if (!(data.number(flow.version) >= OLDEST_FORMAT)) {
      const cause = "holds flows of a mitmproxy before version 3; convert it with mitmdump -n -r OLD -w NEW";
      throw inputError(this.name, cause);
    }
    if (!flow.request || data.text(flow.type) !== "http") {
      if (!/^(tcp|udp|dns|websocket)$/.test(data.text(flow.type))) return "unreadable";
      return void this.count(this.carriesHttp(flow) ? "flows_undecoded" : "flows_not_http");
    }
    const [request, response] = [data.members(flow.request), data.members(flow.response)];
    const method = data.text(request.method).toUpperCase();
    if (method === "CONNECT") return "skipped";
    const replay =
      data.text(flow.is_replay) ||
      Object.entries({ request, response }).find(([, each]) => data.text(each.is_replay) === "true")?.[0];
    if (replay === "request") this.count("flows_replayed");
    else if (this.wasEdited(flow)) {
      this.count("flows_edited");
      return "unreadable";
    }

    const [sent, received] = [this.headersOf(request), this.headersOf(response)];
    const start = data.number(request.timestamp_start) * 1000;
    const duration = data.number(response.timestamp_end) * 1000 - start;
    const status = data.number(response.status_code);
    const isBodiless = (headers: HeaderMap): boolean =>
      /^(GET|HEAD)$/.test(method) && !headers.has("transfer-encoding");
    return {
      start,
      duration: duration >= 0 ? duration : undefined,
      method,
      url: this.urlOf(request, sent),
      request: { headers: sent, body: (headers) => this.bodyOf(request, isBodiless(headers)) },
      reply: status > 0 ? { status, headers: received, body: () => this.bodyOf(response, false) } : undefined,
      isMocked: status > 0 && (replay === "response" || this.isOwnReply(flow, received)),
      recordedBy: undefined,
      provoked: replay === "request",
    };
  }

  private count(name: keyof typeof COUNTED): void {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  private headersOf({ headers }: Members): Header[] {
    if (headers && headers.end - headers.start > LIMITS.headBytes) {
      const cause = `a flow's headers are larger than the limit of ${LIMITS.headBytes / MIB} MiB`;
      throw limitError(this.name, cause);
    }
    return Array.from(this.data.items(headers), (pair) => {
      const [name, value] = this.data.items(pair);
      return { name: this.data.text(name), value: this.data.text(value) };
    });
  }

  /** `host` may be a bare address, as in transparent mode, so the name that the client asked for comes first. */
  private urlOf(request: Members, headers: readonly Header[]): string {
    const text = (member: string): string => this.data.text(request[member]);
    const asked = text("authority") || headers.find(({ name }) => name.toLowerCase() === "host")?.value;
    const [host, path] = [text("host"), text("path")];
    const authority = asked || `${host.includes(":") ? `[${host}]` : host}:${text("port")}`;
    return `${text("scheme")}://${authority}${path === "*" ? "" : path}`;
  }

  /** Content is null where the body was streamed through, or the transfer broke off. */
  private bodyOf(message: Members, isBodiless: boolean): RecordedBody {
    const bytes = this.data.bytes(message.content);
    if (bytes === "too-long") return { content: undefined, doubt: bytes };
    if (!bytes?.length) return { content: undefined, isEmpty: bytes !== undefined || isBodiless };
    // A copy, so that a body that is kept does not keep the window with it.
    return { content: Buffer.from(bytes), sentSize: bytes.length };
  }

  /** An addon answered. Flows that were imported from a HAR have no connections either, and the client's port 0. */
  private isOwnReply(flow: Members, headers: readonly Header[]): boolean {
    const { data } = this;
    if (headers.some(({ name, value }) => name.toLowerCase() === "server" && value.startsWith("mitmproxy ")))
      return true;
    if (data.members(flow.server_conn).timestamp_start?.type !== "~") return false;
    const client = data.members(flow.client_conn);
    const [, port] = data.items(client.peername ?? client.address);
    return data.number(port) > 0;
  }

  /** An edit leaves the earlier state in `backup`, and no sign of whether it came before or after the sending. */
  private wasEdited(flow: Members): boolean {
    const { data } = this;
    const backup = data.members(flow.backup);
    const contents = (message: Value | undefined): unknown[] => {
      const { method, path, headers, content, status_code } = data.members(message);
      return [method, path, headers, content, status_code].map((each) => data.bytes(each));
    };
    return ["request", "response"].some(
      (side) =>
        backup[side]?.type === "}" && !isDeepStrictEqual(contents(backup[side]), contents(flow[side])),
    );
  }

  private carriesHttp({ messages }: Members): boolean {
    const [first] = this.data.items(messages);
    const [, content] = this.data.items(first);
    const start = content && { ...content, end: Math.min(content.end, content.start + 8192) };
    return HTTP_START.test(this.data.text(start));
  }
}

export async function* readFlows(source: Source, remarks: Remarks): AsyncGenerator<Found> {
  const file = await source.file();
  const data = new Tnetstrings(file, (await file.stat()).size);
  const reader = new FlowReader(data, source.name, remarks.counts);
  let [position, number] = [0, 1];
  try {
    for (let value; (value = await data.next(position)) !== "end"; number++) {
      if (value === "cut") {
        if (number === 1) throw inputError(source.name, "is cut short before its first flow ends");
        remarks.cutShort = true;
        break;
      }
      const recorded = reader.read(value);
      if (recorded) yield { locator: `flow ${number}`, recorded };
      position = value.end + 1;
    }
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    throw inputError(
      source.name,
      `flow ${number}, which starts at byte ${position}, is damaged, as by an editor or changed line ends`,
    );
  }
  for (const [name, what] of Object.entries(COUNTED)) {
    const count = remarks.counts[name];
    if (count)
      remarks[name === "flows_undecoded" ? "undecoded" : "notes"].push(
        `${source.name} has ${what}: ${count}.`,
      );
  }
}
