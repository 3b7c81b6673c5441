// The steps that need no permit. They send nothing but GET.
import { Halt, WrongService } from "../../common/probe.js";
import { WEEK_MS, weekStart } from "../constructions/week.js";
import type { Call } from "../wire/call.js";
import { pathPart } from "../wire/discovery.js";
import { APP_NAME, DISCOVERY_PATH, isPublicPage, OWNER_PATH, TENANT_ORIGIN } from "../wire/routes.js";
import { FORGERIES } from "./actions.js";
import { Agent, type Callers } from "./agent.js";
import { describeReply, EXPORT, LIST, must, WEEKLY, type Service } from "./service.js";
import { unsigned, withHeader } from "./signer.js";

const MOST_PUBLIC_FILES = 16;

/** Nothing more is sent to an origin that does not show itself to be this service. */
function requireService(call: Call, url: string): void {
  const { status, reply, links, exchange } = call;
  const answered = `${url} answered ${describeReply(call)}`;
  if (status >= 300 && status < 400)
    throw new WrongService(`${answered}, and no redirect is followed; give the service's own origin`);
  if (
    reply.root &&
    call.succeeded &&
    new RegExp(`${APP_NAME}|third_party_intake`).test(exchange?.reply?.body.text ?? "")
  )
    return;
  if (!links?.marksHandler) throw new WrongService(`${answered}, which is not Agent Happiness discovery`);
  if (!reply.root || !call.succeeded) throw new Halt(answered);
}

/** Discovery may name other hosts, and those are never asked. A staging copy may name the canonical one. */
function publicPaths({ discovery }: Call, origin: string): string[] {
  const isHere = (location: string): boolean =>
    [origin, TENANT_ORIGIN].includes(URL.parse(location, origin)?.origin ?? "");
  const { locations = [], files = [] } = discovery ?? {};
  const [here, elsewhere] = [locations.filter(isHere), locations.filter((each) => !isHere(each))];
  const downloads = files.map(({ path }) => path).filter((path) => !elsewhere.map(pathPart).includes(path));
  return [...new Set([...here.map(pathPart).filter(isPublicPage), ...downloads])].slice(0, MOST_PUBLIC_FILES);
}

export async function readPublicPages({ service }: Callers): Promise<void> {
  const discovery = await service.read(DISCOVERY_PATH);
  requireService(discovery, service.origin + DISCOVERY_PATH);
  service.setClock(discovery);
  for (const path of [...publicPaths(discovery, service.origin), OWNER_PATH, "/api/wireproof-no-such-route"])
    await service.read(path, { optional: true });
}

export function readWeek(service: Service, weeksAgo = 0): Promise<Call> {
  return service.read(`${WEEKLY}?week=${weekStart(service.now() - weeksAgo * WEEK_MS)}`);
}

export async function readAggregates({ service }: Callers): Promise<void> {
  const current = await readWeek(service);
  for (const weeksAgo of [1, 2, 3]) await readWeek(service, weeksAgo);
  await service.read(`${WEEKLY}?week=last`, { provoked: true });
  must(current, "this week's aggregate");
}

export async function readSigned({ service, first }: Callers): Promise<void> {
  const list = await first.send("GET", LIST);
  if (list.succeeded && (await first.send("GET", `${LIST}?limit=1`)).status === 401)
    service.signsQuery = false;
  const exported = await first.send("GET", EXPORT);
  await first.send("GET", `${LIST}?limit=101`, { provoked: true });
  // A preview list admits no throwaway identity, so two of them test the gate.
  for (const stranger of [new Agent(service), new Agent(service)]) await stranger.send("GET", LIST);
  must(list, "a signed list");
  must(exported, "a signed export");
}

export async function readBadlySigned({ service, first, second }: Callers): Promise<void> {
  const othersKey = second.sign("GET", LIST).headers?.["x-agent-pub"] ?? "";
  for (const path of [LIST, EXPORT]) await first.send("GET", path, { tamper: unsigned });
  await first.send("GET", LIST, { tamper: withHeader("x-agent-pub", othersKey) });
  await first.send("GET", LIST, { tamper: FORGERIES.nonce });
  await first.send("GET", LIST, { tamper: (signed) => ({ ...signed, url: service.origin + EXPORT }) });

  let served = first.sign("GET", LIST);
  await service.call(() => (served = first.sign("GET", LIST)));
  await service.call({ ...served, provoked: true });
}

/** The audit holds a gate to a release only between two readings of discovery. */
export async function readDiscoveryAgain({ service }: Callers): Promise<void> {
  must(await service.read(DISCOVERY_PATH), "discovery");
}
