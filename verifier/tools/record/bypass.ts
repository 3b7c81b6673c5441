// Notices connections to a service on this machine that the proxy did not make. Linux lists each until a minute after its end.
import { readFileSync } from "node:fs";
import { attempt } from "../../base/errors.js";

const EVERY_MS = 2000;
/** The ports of a connection's two ends, if the far one is 127.x.x.x or ::1. The table is in little-endian hex. */
const ON_LOOPBACK = /^ *\d+: \w+:(\w{4}) \w*(?:7F|01000000):(\w{4}) /gm;

function tableOf(name: string): string | undefined {
  return attempt(() => readFileSync(`/proc/net/${name}`, "latin1"));
}

export class BypassWatch {
  /** The proxy's own client ports, and those that were in use before it began. */
  private known: Set<number>;
  private unknown: number[] = [];
  private readonly timer = setInterval(() => this.look(), EVERY_MS).unref();

  /** `onBypass` is also called where the system keeps no such list. */
  constructor(
    private readonly port: number,
    private readonly onBypass: () => void,
  ) {
    this.known = new Set(this.clientPorts());
    if (tableOf("tcp") === undefined) onBypass();
  }

  noteOwn(clientPort: number): void {
    this.known.add(clientPort);
  }

  /** Call once the proxy's own requests have ended. */
  close(): void {
    clearInterval(this.timer);
    this.look();
    if (this.unknown.length > 0) this.onBypass();
  }

  /** A port is judged one look later, since the proxy learns its own only once it has connected. */
  private look(): void {
    if (this.unknown.some((port) => !this.known.has(port))) this.onBypass();
    const ports = this.clientPorts();
    this.unknown = ports.filter((port) => !this.known.has(port));
    this.known = new Set(ports.filter((port) => this.known.has(port)));
  }

  private clientPorts(): number[] {
    return [...[tableOf("tcp"), tableOf("tcp6")].join("\n").matchAll(ON_LOOPBACK)].flatMap(([, ...ends]) => {
      const [near, far] = ends.map((hex) => parseInt(hex, 16)) as [number, number];
      return near === this.port ? far : far === this.port ? near : [];
    });
  }
}
