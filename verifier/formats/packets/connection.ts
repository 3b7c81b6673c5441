// One TCP connection. tshark puts its bytes in order; this checks that none is missing, and says what became of it.
import type { Calls } from "./calls.js";
import { Http1 } from "./http1.js";
import { Inbox, Malformed, type Step } from "./inbox.js";
import type { Segment } from "./tshark.js";

/** Why a connection was not decoded to its end. */
export type Reason = "snapped" | "lost" | "sealed" | "malformed" | "joined" | "underway" | "quic" | "other";

/** SSH, mail, DNS, LDAP, file sharing and databases: what an unexplained connection on these ports is taken for. */
const OTHER_SERVICES = [22, 25, 53, 389, 445, 1433, 2049, 3306, 5432, 5672, 6379, 9092, 11211, 27017];

class Direction {
  readonly inbox = new Inbox();
  parser: Step | undefined;
  /** How many bytes were sent, by the sender's numbers or the receiver's. */
  sent = 0;
  /** How many of them tshark has handed on. */
  shown = 0;
  isClosed = false;
  /** Nothing after this can be trusted to be framed rightly. */
  stoppedBy: Reason | undefined;

  /** A FIN and a keep-alive probe each take one number, and carry nothing. */
  get isBehind(): boolean {
    return this.sent > this.shown + 1;
  }
}

export class Connection {
  readonly frame: number;
  /** The server that its TLS handshake asked for. */
  host = "";
  private readonly directions = [new Direction(), new Direction()] as const;
  private readonly http: Http1;
  private readonly opener: string;
  private readonly isOtherService: boolean;
  private hasOpening = false;
  private isSnapped = false;

  constructor(
    { frame, from, ports }: Segment,
    private readonly calls: Calls,
  ) {
    [this.frame, this.opener] = [frame, from];
    this.isOtherService = ports.some((port) => OTHER_SERVICES.includes(port));
    this.http = new Http1(calls, (inbox) =>
      this.directions.some((each) => each.inbox !== inbox && each.isBehind),
    );
  }

  get isOver(): boolean {
    return this.directions.every(({ isClosed, isBehind }) => isClosed && !isBehind);
  }

  take(segment: Segment): void {
    const [first, second] = this.directions;
    const [own, peer] = segment.from === this.opener ? [first, second] : [second, first];
    // The numbers on a reset need not be true.
    if (segment.resets) return void (own.isClosed = peer.isClosed = true);
    this.hasOpening ||= segment.opens;
    this.host ||= segment.serverName;
    own.sent = Math.max(own.sent, segment.offset + segment.length);
    peer.sent = Math.max(peer.sent, segment.acknowledged);
    this.isSnapped ||= segment.isSnapped && segment.length > 0;
    this.parse(own, segment, newIn(segment, own));
    if (segment.isSealed) own.stoppedBy ??= "sealed";
    if (segment.isSnapped && segment.length > 0 && own.shown < segment.offset + segment.length)
      own.stoppedBy ??= "snapped";
    own.isClosed ||= segment.closes;
    const { untilClose } = this.http;
    if (
      segment.closes &&
      untilClose?.inbox === own.inbox &&
      !own.stoppedBy &&
      own.shown >= segment.offset + segment.length
    )
      this.calls.complete(untilClose.call, untilClose.call.reply, segment.time);
  }

  /** Undefined if it was decoded whole, or carried nothing. */
  end(): Reason | undefined {
    const { http, directions } = this;
    http.end();
    const isStopped = (reason: Reason): boolean => directions.some(({ stoppedBy }) => stoppedBy === reason);
    const isLost = isStopped("lost") || directions.some(({ isBehind }) => isBehind);
    const isOther = !http.isHttp && (this.isOtherService || (this.hasOpening && http.hasSkipped && !isLost));
    if (http.isUpgraded || (isOther && directions.some(({ sent }) => sent > 1))) {
      // A proxy's greeting may come before TLS.
      if (this.isOtherService || !isStopped("sealed")) return "other";
    }
    if (isLost) return this.isSnapped ? "snapped" : "lost";
    if (isStopped("sealed")) return "sealed";
    const isBroken = isStopped("malformed") || directions.some(({ inbox }) => inbox.bytes.length > 1);
    if (!this.hasOpening && (http.hasSkipped || http.hasOrphans))
      return http.isHttp && !http.hasHoles && !isBroken ? "underway" : "joined";
    return isBroken || http.hasOrphans ? "malformed" : undefined;
  }

  private parse(own: Direction, { frame, time, hop, recordBytes }: Segment, data: Buffer): void {
    if (own.stoppedBy || data.length === 0) return;
    Object.assign(own.inbox, { frame, time, hop, isTls: recordBytes > 0 }).add(data);
    try {
      (own.parser ??= this.http.read(own.inbox)).next();
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      own.stoppedBy = "malformed";
    }
  }
}

/** Counts what a segment shows, and returns what of it may be parsed. */
function newIn({ offset, length, data, recordBytes, isSnapped, isSealed }: Segment, own: Direction): Buffer {
  if (recordBytes > 0) {
    own.shown += recordBytes;
    return isSealed ? data.subarray(0, 0) : data;
  }
  if (data.length === 0) return data;
  // tshark hands on the whole of a segment that repeats some bytes and adds others.
  const fresh = offset < own.shown && data.length >= length ? data.subarray(own.shown - offset) : data;
  if (own.shown + (isSnapped ? 0 : fresh.length) < offset + (isSnapped ? 0 : length))
    own.stoppedBy ??= "lost";
  own.shown += fresh.length;
  return fresh;
}
