// Reads pcap and pcapng.
import { oncePer } from "../../base/collections.js";
import { LIMITS, MIB } from "../../base/limits.js";
import type { Found, Remarks, Source } from "../format.js";
import { limitError } from "../input-error.js";
import { Calls, recordedOf } from "./calls.js";
import { Connection, type Reason } from "./connection.js";
import { Hops } from "./hops.js";
import { runTshark, type Run } from "./tshark.js";

/** Each follows "connections that". Those with a remedy may hide a contract's traffic. */
const REASONS: Readonly<Record<Reason, { readonly are: string; readonly remedy?: string }>> = {
  sealed: {
    are: "are under TLS that no secret opens",
    remedy: "Give --tls-keys an SSLKEYLOGFILE that has their secrets.",
  },
  snapped: {
    are: "the recorder cut with a short snap length",
    remedy: "Capture whole packets, as tcpdump -s 0 does.",
  },
  lost: {
    are: "the recorder lost segments of, and that were read only as far as the first loss",
    remedy: "Capture both directions, with a larger buffer (tcpdump -B).",
  },
  joined: { are: "began before the capture did", remedy: "Start the capture before the client." },
  // Like any recording, the capture lacks what was asked before it began.
  underway: { are: "were in mid-exchange when the capture began, and were read from the next" },
  malformed: { are: "break off or stop being valid HTTP", remedy: "Look at them in Wireshark." },
  quic: { are: "use QUIC, which is not read", remedy: "Turn HTTP/3 off in the client." },
  other: { are: "carry another protocol than HTTP" },
};
/** About what an open connection takes in memory. */
const CONNECTION_BYTES = 2048;
const MOST_HOSTS = 10;

interface Decoded extends Run {
  readonly calls: Calls;
  readonly connections: number;
  /** With the first frame of the earliest. */
  readonly undecoded: ReadonlyMap<Reason, { count: number; frame: number }>;
  /** What the sealed connections asked for, with "" for no name. It stops at one more than is shown. */
  readonly sealedHosts: ReadonlySet<string>;
}

const decodingOf = oncePer(decode);

async function decode(source: Source): Promise<Decoded> {
  const calls = new Calls(await source.scratch());
  const open = new Map<number, Connection>();
  const [seen, quicFlows] = [new Set<number>(), new Set<number>()];
  const undecoded = new Map<Reason, { count: number; frame: number }>();
  const sealedHosts = new Set<string>();
  const note = (reason: Reason | undefined, { frame, host = "" }: { frame: number; host?: string }): void => {
    if (!reason) return;
    if (reason === "sealed" && sealedHosts.size <= MOST_HOSTS) sealedHosts.add(host);
    const known = undecoded.get(reason) ?? { count: 0, frame };
    undecoded.set(reason, { count: known.count + 1, frame: Math.min(known.frame, frame) });
  };
  const run = await runTshark(source, async (packet) => {
    if ("quicFlow" in packet) {
      if (!quicFlows.has(packet.quicFlow)) note("quic", packet);
      return void quicFlows.add(packet.quicFlow);
    }
    if (!seen.has(packet.connection)) open.set(packet.connection, new Connection(packet, calls));
    seen.add(packet.connection);
    const connection = open.get(packet.connection);
    connection?.take(packet);
    if (connection?.isOver) {
      note(connection.end(), connection);
      open.delete(packet.connection);
    }
    if (calls.held + open.size * CONNECTION_BYTES > LIMITS.unfinishedBytes) {
      const cause = `at frame ${packet.frame}, unfinished connections hold more than the limit of ${LIMITS.unfinishedBytes / MIB} MiB; keep only the service's packets`;
      throw limitError(source.name, cause);
    }
    await calls.flush(MIB);
  });
  for (const connection of open.values()) {
    note(connection.end(), connection);
    await calls.flush(MIB);
  }
  await calls.flush();
  return { ...run, calls, undecoded, sealedHosts, connections: seen.size + quicFlows.size };
}

/** Only the user can tell whether a host is unrelated. */
function hostsSentence(hosts: ReadonlySet<string>): string {
  const names = [...hosts].slice(0, MOST_HOSTS).map((host) => host || "a server without a name");
  const more = hosts.size > MOST_HOSTS ? ", and others" : "";
  return ` They go to ${names.join(", ")}${more}. If none serves a contract, waive undecoded-traffic in a policy.`;
}

export async function* readPackets(source: Source, remarks: Remarks): AsyncGenerator<Found> {
  const { calls, version, cutShort, connections, undecoded, sealedHosts } = await decodingOf(source);
  remarks.cutShort = cutShort;
  remarks.notes.push(`The packet capture ${source.name} was read by tshark ${version}.`);
  remarks.counts.connections = connections;
  for (const [reason, { are, remedy }] of Object.entries(REASONS)) {
    const { count, frame } = undecoded.get(reason as Reason) ?? {};
    if (!count) continue;
    remarks.counts[`connections_undecoded_${reason}`] = count;
    const sentence = `${source.name} has connections that ${are}: ${count} of ${connections}. The first starts at frame ${frame}.`;
    const hosts = reason === "sealed" ? hostsSentence(sealedHosts) : "";
    if (remedy) remarks.undecoded.push(`${sentence} ${remedy}${hosts}`);
    else remarks.notes.push(sentence);
  }
  const hops = new Hops();
  let forwarded = 0;
  for await (const call of calls.inOrder()) {
    const isForwarded = hops.isForwarded(call);
    if (isForwarded) forwarded++;
    yield { locator: `frame ${call.frame}`, recorded: isForwarded ? "skipped" : recordedOf(call) };
  }
  if (forwarded > 0)
    remarks.notes.push(
      `${source.name} shows requests again as a gateway passed them on, and each is judged only as it arrived: ${forwarded}.`,
    );
}
