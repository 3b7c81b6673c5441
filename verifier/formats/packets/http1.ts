// Frames HTTP/1.1 (RFC 9112). Each direction is told by what it sends, so no port and no handshake is needed.
import { headerIn, type Header } from "../exchange.js";
import type { Call, Calls, Message } from "./calls.js";
import { Http2, isHttp2 } from "./http2.js";
import { Malformed, type Inbox, type Step } from "./inbox.js";

const REQUEST_LINE = /^([A-Za-z-]{1,24}) (\S+) HTTP\/1\.[01]\r?$/;
const STATUS_LINE = /^HTTP\/1\.[01] (\d{3})\b/;
const UNFINISHED_LINE = /^(?:[A-Z-]{1,24}(?: \S*(?: [HTP/1.0]*\r?)?)?|HTTP\/[ -~]*\r?)$/;
/** What a load balancer says of the client before the first request, as text or in binary. */
const PROXY_LINE = /^PROXY .*\r$/;
const PROXY_BLOCK = "\r\n\r\n\0\r\nQUIT\n";
const LONGEST_LINE = 64 * 1024;
const LONGEST_HEAD = 1024 * 1024;
/** Far more than any client pipelines. */
const MOST_WAITING = 1000;
/** A server may say these unasked, before it closes. */
const UNASKED = [400, 408, 503];

/** Both directions of one connection. */
export class Http1 {
  isHttp = false;
  /** It went on as another protocol, such as WebSocket. */
  isUpgraded = false;
  /** Bytes came before the first message, and were passed over. */
  hasSkipped = false;
  /** A reply came to a request that is not in the capture. */
  hasOrphans = false;
  /** More went unread than the end of one exchange, ahead of the first request. */
  hasHoles = false;
  /** The reply that ends when the connection does. */
  untilClose: { call: Call; inbox: Inbox } | undefined;
  private hasRequests = false;
  private isBetweenMessages = false;
  /** Its replies are not in the capture, so requests no longer wait for them in memory. */
  private isOneSided = false;
  private readonly waiting: Call[] = [];
  private readonly open = new Set<Call>();
  private http2: Http2 | undefined;

  /** `isPeerBehind`: the other direction has sent bytes that the capture has not yet shown. */
  constructor(
    private readonly calls: Calls,
    private readonly isPeerBehind: (inbox: Inbox) => boolean,
  ) {}

  *read(inbox: Inbox): Step {
    for (;;) {
      const line = yield* this.firstLine(inbox);
      if (this.isUpgraded) inbox.next();
      else if (isHttp2(inbox.bytes)) {
        this.isHttp = true;
        yield* this.asHttp2().read(inbox);
      } else if (REQUEST_LINE.test(line)) yield* this.request(inbox);
      else if (STATUS_LINE.test(line)) yield* this.reply(inbox);
      else if (!this.isHttp && inbox.bytes.toString("latin1", 0, PROXY_BLOCK.length) === PROXY_BLOCK) {
        yield* inbox.take((yield* inbox.take(16)).readUInt16BE(14));
      } else if (/^\r?$/.test(line) || PROXY_LINE.test(line)) yield* inbox.line(LONGEST_LINE);
      else if (this.isBetweenMessages) throw new Malformed();
      else {
        this.hasSkipped = true;
        this.hasHoles ||= this.hasRequests || this.hasOrphans;
        inbox.next();
      }
    }
  }

  end(): void {
    for (const call of this.open) this.calls.end(call);
    this.http2?.end();
  }

  private asHttp2(): Http2 {
    return (this.http2 ??= new Http2(this.calls, () => (this.hasOrphans = this.hasHoles = true)));
  }

  /** Waits until the bytes ahead show what they are, and leaves them there. */
  private *firstLine(inbox: Inbox): Step<string> {
    yield* inbox.wait(1);
    if (inbox.bytes[0] === 0) yield* inbox.wait(9);
    for (;;) {
      const end = inbox.bytes.indexOf("\n");
      const line = inbox.bytes.toString("latin1", 0, Math.min(end < 0 ? Infinity : end, LONGEST_LINE));
      if (end >= 0 || line.length === LONGEST_LINE || !UNFINISHED_LINE.test(line)) return line;
      yield;
    }
  }

  private *request(inbox: Inbox): Step {
    this.isHttp = this.hasRequests = this.isBetweenMessages = true;
    const call = this.calls.begin(inbox);
    const { request, reply } = call;
    this.waiting.push(call);
    this.open.add(call);
    const [, method = "", target = ""] = REQUEST_LINE.exec(yield* inbox.line(LONGEST_LINE)) ?? [];
    call.method = method.toUpperCase();
    const headers = yield* headersFrom(inbox);
    this.calls.setHeaders(call, request, headers);
    const origin = `${inbox.isTls ? "https" : "http"}://${headerIn(headers, "host") ?? "unnamed.invalid"}`;
    call.url = (target.startsWith("/") ? origin : "") + Buffer.from(target, "latin1").toString();
    const length = lengthOf(headers) ?? 0;
    // A client that is refused in place of a 100 may go on to its next request.
    const mayHoldBack = length !== 0 && headerIn(headers, "expect") !== undefined;
    if (mayHoldBack && REQUEST_LINE.test(yield* this.firstLine(inbox)) && reply.headers)
      return this.calls.end(call);
    yield* bodyFrom(inbox, length, (piece) => this.calls.add(call, request, piece));
    this.complete(call, request, inbox);
    this.isOneSided ||= this.waiting.length > MOST_WAITING;
    for (const each of this.isOneSided ? this.waiting.splice(0) : []) {
      this.calls.end(each);
      this.open.delete(each);
    }
  }

  private *reply(inbox: Inbox): Step {
    if (this.isOneSided) throw new Malformed();
    this.isHttp = true;
    const status = Number(STATUS_LINE.exec(yield* inbox.line(LONGEST_LINE))?.[1]);
    const headers = yield* headersFrom(inbox);
    if (status < 200 && status !== 101) return;
    const call = this.waiting.shift();
    if (!call) {
      // Its request may yet come, and would then be given the next one's reply.
      if (this.isPeerBehind(inbox)) throw new Malformed();
      if (!UNASKED.includes(status)) {
        this.hasHoles ||= this.hasRequests || this.hasOrphans;
        this.hasOrphans = true;
      }
      return yield* bodyFrom(inbox, lengthOf(headers) ?? 0, () => {});
    }
    if (status === 101 && headerIn(headers, "upgrade") === "h2c") return this.asHttp2().adopt(call);
    const { method, reply } = call;
    call.status = status;
    this.calls.setHeaders(call, reply, headers);
    const isTunnel = method === "CONNECT" && status < 300;
    if (isTunnel) this.isBetweenMessages = false;
    this.isUpgraded = status === 101;
    const length = isTunnel || method === "HEAD" || [101, 204, 304].includes(status) ? 0 : lengthOf(headers);
    if (length === undefined) this.untilClose = { call, inbox };
    yield* bodyFrom(inbox, length ?? Infinity, (piece) => this.calls.add(call, reply, piece));
    this.complete(call, reply, inbox);
  }

  private complete(call: Call, message: Message, { time }: Inbox): void {
    this.calls.complete(call, message, time);
    if (!this.calls.isOpen(call)) this.open.delete(call);
  }
}

function* headersFrom(inbox: Inbox): Step<Header[]> {
  const headers: Header[] = [];
  for (let room = LONGEST_HEAD; ;) {
    const line = yield* inbox.line(room);
    if (line === "") return headers;
    // A short header still takes an object.
    room -= line.length + 64;
    const [colon, last] = [line.indexOf(":"), headers.at(-1)];
    if (last && /^[ \t]/.test(line)) last.value += ` ${line.trim()}`;
    else if (colon > 0) headers.push({ name: line.slice(0, colon), value: line.slice(colon + 1).trim() });
    else throw new Malformed();
  }
}

/** RFC 9112 section 6.3. */
function lengthOf(headers: readonly Header[]): number | "chunked" | undefined {
  if (/chunked$/i.test(headerIn(headers, "transfer-encoding") ?? "")) return "chunked";
  const declared = headerIn(headers, "content-length");
  if (declared === undefined) return undefined;
  if (!/^(\d{1,15})(?:, ?\1)*$/.test(declared)) throw new Malformed();
  return Number.parseInt(declared, 10);
}

function* bodyFrom(inbox: Inbox, length: number | "chunked", into: (piece: Buffer) => void): Step {
  if (length !== "chunked") return yield* inbox.pour(length, into);
  for (;;) {
    const size = /^([\da-f]{1,16})[ \t]*(?:;|$)/i.exec(yield* inbox.line(LONGEST_LINE))?.[1];
    if (size === undefined) throw new Malformed();
    if (/^0+$/.test(size)) return void (yield* headersFrom(inbox));
    yield* inbox.pour(Number.parseInt(size, 16), into);
    if ((yield* inbox.line(2)) !== "") throw new Malformed();
  }
}
