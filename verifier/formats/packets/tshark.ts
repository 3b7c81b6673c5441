// Runs tshark for TCP and TLS alone. Its HTTP dissectors stay off: they decompress bodies and respell headers.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { MIB } from "../../base/limits.js";
import { discardDraft, draftFor } from "../files/drafts.js";
import type { Source } from "../format.js";
import { inputError, limitError } from "../input-error.js";
import { linesIn } from "../lines.js";
import { noRoom } from "../stored-bytes.js";
import { checkedKeyLog } from "./key-log.js";

/** One TCP segment. Offsets count the bytes of one direction, from 0. */
export interface Segment {
  readonly frame: number;
  /** Epoch milliseconds. */
  readonly time: number;
  readonly connection: number;
  /** The sender's address and port. */
  readonly from: string;
  /** The sender's address and the receiver's port, which all of one client's connections to one server share. */
  readonly hop: string;
  readonly ports: readonly number[];
  readonly offset: number;
  readonly length: number;
  /** How much of the other direction its sender has received. */
  readonly acknowledged: number;
  readonly opens: boolean;
  readonly closes: boolean;
  readonly resets: boolean;
  /** The snap length cut it. */
  readonly isSnapped: boolean;
  /** The size of the TLS records that it completes. */
  readonly recordBytes: number;
  /** One of those records could not be decrypted. */
  readonly isSealed: boolean;
  /** The host name in a ClientHello that it completes, or "". */
  readonly serverName: string;
  /** What it adds to its direction, in order and decrypted. A repeated or early segment adds nothing. */
  readonly data: Buffer;
}

export type Packet = Segment | { readonly frame: number; readonly quicFlow: number };

/** Link layers, tunnels, and what we ask of tshark. With all else off, no port means anything. */
const NEEDED =
  /^(frame|data|eth|ethertype|sll|null|raw|loop|pktap|nflog|pflog|ppi|radiotap|wlan|wlan_radio|llc|vlan|ieee8021a[dh]|mpls|pweth\w+|ppp|ppp_hdlc|pppoes|chdlc|erf|gre|erspan|vxlan|geneve|tzsp|ip|ipv6(\.\w+)?|ah|udp|tcp|tls)$/;
const FIELDS = [
  ...["frame.number", "frame.time_epoch", "frame.len", "frame.cap_len", "udp.stream", "ip.src", "ipv6.src"],
  ...["tcp.stream", "tcp.port", "tcp.seq", "tcp.len", "tcp.ack", "tcp.flags"],
  ...["tls.record.length", "tls.record.content_type", "data.data", "tls.handshake.extensions_server_name"],
];
/** A client's first QUIC datagram has version 1 and at least 1,200 bytes (RFC 9000 section 14.1). */
const FILTER = "tcp || (udp.length >= 1208 && udp.payload[1:4] == 00:00:00:01)";
const [FIN, SYN, RST, ACK] = [1, 2, 4, 16];
const HOST_NAME = /^[\w.-]{1,253}$/;
const APPLICATION_DATA = "23";
const RECORD_HEADER_BYTES = 5;
/** In hex, what one late segment may release of those that waited for it. */
const LONGEST_ROW = 128 * MIB;
const MISSING =
  "is a packet capture, which takes tshark to read; install it (apt install tshark, dnf install wireshark-cli or brew install wireshark) and put it on the PATH";

function packetIn(row: string): Packet {
  const [number, time, size, kept, flow, ipv4, ipv6, ...transport] = row.trimEnd().split("\t");
  const [stream, portList = "", seq, length, ack, flags, records, types, data, serverName = ""] = transport;
  const frame = Number(number);
  if (!stream) return { frame, quicFlow: Number.parseInt(flow ?? "", 10) };
  const [sizes = [], kinds = [], pieces = []] = [records, types, data].map((list) =>
    list ? list.split(",") : [],
  );
  // A tunnel's own addresses come first.
  const address = `${ipv4?.split(",").at(-1)} ${ipv6?.split(",").at(-1)}`;
  const ports = portList.split(",").map(Number);
  const has = (flag: number): boolean => (Number(flags) & flag) !== 0;
  return {
    frame,
    time: Math.round(Number(time) * 1e6) / 1e3,
    connection: Number(stream),
    from: `${address} ${ports[0]}`,
    hop: `${address} ${ports[1]}`,
    ports,
    offset: Math.max(0, Number(seq) - 1),
    length: Number(length) || 0,
    acknowledged: has(ACK) ? Number(ack) - 1 : 0,
    opens: has(SYN),
    closes: has(FIN),
    resets: has(RST),
    isSnapped: Number(kept) < Number(size),
    recordBytes: sizes.reduce((sum, each) => sum + RECORD_HEADER_BYTES + Number(each), 0),
    // TLS 1.3 encrypts a record's type, and earlier versions only its content.
    isSealed:
      kinds.length < sizes.length || kinds.filter((kind) => kind === APPLICATION_DATA).length > pieces.length,
    serverName: HOST_NAME.test(serverName) ? serverName.toLowerCase() : "",
    data: Buffer.from(pieces.join(""), "hex"),
  };
}

export interface Run {
  readonly version: string;
  readonly cutShort: boolean;
}

/** Its home is an empty folder, so that no preference, plug-in or saved key of the user's takes part. */
export async function runTshark(source: Source, take: (packet: Packet) => Promise<void>): Promise<Run> {
  const { tlsKeys } = source.options;
  const keyLog = tlsKeys === undefined ? "" : await checkedKeyLog(tlsKeys);
  const home = draftFor(join(tmpdir(), "tshark"));
  const { PATH, SystemRoot } = process.env;
  const env = { PATH, SystemRoot, HOME: home, APPDATA: home, WIRESHARK_CONFIG_DIR: home, LC_ALL: "C" };
  const ask = async (...args: string[]): Promise<string> => {
    const answer = promisify(execFile)("tshark", args, { env });
    const { stdout } = await answer.catch(({ code }: NodeJS.ErrnoException) => {
      throw inputError(source.name, code === "ENOENT" ? MISSING : "tshark is installed, and does not run");
    });
    return stdout;
  };
  try {
    await mkdir(home, 0o700).catch(noRoom);
    const [about, protocols] = await Promise.all([ask("--version"), ask("-G", "protocols")]);
    const names = protocols.split(/\r?\n/).flatMap((row) => row.split("\t")[2] ?? []);
    await writeFile(
      join(home, "disabled_protos"),
      `${names.filter((name) => !NEEDED.test(name)).join("\n")}\n`,
    );
    const cutShort = await dissect(source, env, keyLog, take);
    return { version: /\d+\.\d+\.\d+/.exec(about)?.[0] ?? "of unknown version", cutShort };
  } finally {
    discardDraft(home);
  }
}

/** Returns whether the file is cut short. */
async function dissect(
  source: Source,
  env: NodeJS.ProcessEnv,
  keyLog: string,
  take: (packet: Packet) => Promise<void>,
): Promise<boolean> {
  const { name } = source;
  const args = [
    ...["-n", "-r", "-", "-Y", FILTER, "-T", "fields", ...FIELDS.flatMap((field) => ["-e", field])],
    ...["-o", "tcp.reassemble_out_of_order:TRUE", "-o", `tls.keylog_file:${keyLog}`],
  ];
  // Node's pipes are sockets, which tshark refuses to read.
  const child = spawn("tshark", args, { env, stdio: [(await source.file()).fd, "pipe", "pipe"] });
  const closed = once(child, "close");
  let complaint = "";
  child.stderr!.on("data", (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-4096)));
  const tooLong = (): Error =>
    limitError(name, `has more than the limit of ${LONGEST_ROW / 2 / MIB} MiB out of order`);
  let frame = 0;
  try {
    for await (const { bytes } of linesIn(child.stdout!, LONGEST_ROW, tooLong)) {
      const packet = packetIn(bytes.toString("latin1"));
      frame = packet.frame;
      await take(packet);
    }
    const [status] = (await closed) as [number | null];
    if (status === 0) return false;
    if (complaint.includes("cut short")) return true;
    const said =
      /^tshark: (.*)/m.exec(complaint)?.[1]?.replace(/[^ -~]/g, "?") ?? "It ended without a reason.";
    throw inputError(name, `tshark cannot read it${frame ? ` past frame ${frame}` : ""}: ${said}`);
  } finally {
    child.kill();
  }
}
