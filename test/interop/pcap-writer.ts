// Writes packet captures of made-up TCP connections, so that a test can lose, repeat or reorder any segment.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { connect, createServer } from "node:tls";

const [SYN, ACK, FIN] = [2, 16, 1];
const RAW_IP = 101;
let lastPort = 40_000;

/** `turns` are pairs of a side, "client" or "server", and what it sends. Each becomes one packet, after three that open the connection. */
export function connection(turns, { port = 8123, closes = true } = {}) {
  const ports = { client: ++lastPort, server: port };
  const next = { client: 1000, server: 5000 };
  const packet = (side, flags, content = "") => {
    const [peer, data] = [side === "client" ? "server" : "client", Buffer.from(content)];
    const head = Buffer.from(
      `450000000000400040060000${"7f000001".repeat(2)}${"00".repeat(12)}5000ffff00000000`,
      "hex",
    );
    head.writeUInt16BE(head.length + data.length, 2);
    head.writeUInt16BE(ports[side], 20);
    head.writeUInt16BE(ports[peer], 22);
    head.writeUInt32BE(next[side], 24);
    head.writeUInt32BE(flags & ACK ? next[peer] : 0, 28);
    head[33] = flags;
    next[side] += data.length + (flags & (SYN | FIN) ? 1 : 0);
    return Buffer.concat([head, data]);
  };
  return [
    ...[packet("client", SYN), packet("server", SYN | ACK), packet("client", ACK)],
    ...turns.map(([side, content]) => packet(side, ACK, content)),
    ...(closes ? [packet("server", FIN | ACK), packet("client", FIN | ACK)] : []),
  ];
}

/** The packets are a millisecond apart. */
export function pcap(packets, snapLength = 65_535) {
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  return Buffer.concat([
    words(0xa1b2c3d4, 0x40002, 0, 0, snapLength, RAW_IP),
    ...packets.flatMap((packet, index) => {
      const kept = packet.subarray(0, snapLength);
      const time = [1_800_000_000 + Math.floor(index / 1000), (index % 1000) * 1000];
      return [words(...time, kept.length, packet.length), kept];
    }),
  ]);
}

/** Two streams that talk to each other in memory, and what each said. */
export function wire() {
  const turns = [];
  const end = (side, peer) =>
    new Duplex({
      read() {},
      write(chunk, _, done) {
        turns.push([side, Buffer.from(chunk)]);
        setImmediate(() => (ends[peer].push(chunk), done()));
      },
    });
  const ends = { client: end("client", "server"), server: end("server", "client") };
  return { ...ends, turns };
}

/** One request and its reply under real TLS. */
export async function underTls(folder, request, reply, options = {}) {
  const made =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert";
  execFileSync("openssl", made.split(" "), { cwd: folder, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name)));
  const { client, server, turns } = wire();
  createServer({ key, cert, ...options }, (socket) => socket.once("data", () => socket.write(reply))).emit(
    "connection",
    server,
  );
  const socket = connect({ socket: client, ca: cert, servername: "test", ...options });
  const lines = [];
  socket.on("keylog", (line) => lines.push(line)).write(request);
  await once(socket, "data");
  return { turns, keyLog: lines.join("") };
}
