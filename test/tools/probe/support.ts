import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../../../fixtures/happiness/client.js";
import { OWNER_ADDRESS, testIdentity } from "../../../fixtures/happiness/identity.js";
import { createService } from "../../../fixtures/happiness/service/index.js";
import { randomBelow, seededRandom } from "../../../fixtures/random.js";
import { happinessPlan } from "../../../verifier/contracts/happiness/probe/index.js";
import { auditWithoutCauses } from "../../../verifier/audit.js";
import { prepare, probe as wholeProbe } from "../../../verifier/tools/probe/index.js";
import { runPlan } from "../../../verifier/tools/probe/run.js";

// Reserved names that no request leaves the process for. They are not loopback, so only the probe's mark matches them.
export const TENANT = "https://tenant.example";
export const APEX = "https://apex.example";
export const EVERYTHING = { allowWrites: true, allowAggregate: true, apex: new URL(APEX) };
export const ROLES = { owner: OWNER_ADDRESS, maintainers: [] };

/** A running clock that starts at the given time, whatever today is. */
export function clockFrom(time: string) {
  const offset = Date.parse(time) - Date.now();
  return { now: () => Date.now() + offset };
}

export function referenceService(settings = {}) {
  return createService({ handlerOrigin: TENANT, clock: clockFrom("2026-10-07T09:30:00Z"), ...settings });
}

export function transportTo({ tenant, apex }, reshape: (text, url) => string = (text) => text) {
  return async ({ url, method, headers, body }) => {
    const handler = { [TENANT]: tenant, [APEX]: apex }[new URL(url).origin];
    const reply = await handler(new Request(url, { method, headers, body }));
    const text = reshape(await reply.text(), new URL(url));
    return { status: reply.status, headers: [...reply.headers], body: Buffer.from(text) };
  };
}

export async function probe(service, plan: object = EVERYTHING, { run = {}, options = {} } = {}) {
  const steps = await happinessPlan({ url: new URL(TENANT), ...plan });
  const result = await runPlan(steps, { transport: transportTo(service), ...run });
  if (result.failure) throw result.failure;
  const content = result.entries.map((entry) => JSON.stringify(entry)).join("\n");
  const report = await auditWithoutCauses({ inputs: [{ name: "capture", content }], ...options });
  const findings = report.findings.filter(({ level }) => level !== "advisory");
  return { ...result, report, findings };
}

/** A lawful service under load: random latency either way, one holder of the lease at a time, and a rate limit. */
export function busyService(label: string, settings = {}) {
  const random = seededRandom(label);
  const lag = () => sleep(randomBelow(random, 4));
  const counts = { inFlight: 0, mostAtOnce: 0, requests: 0, early: 0, quietUntil: 0 };
  const leaseContended = () => counts.inFlight > 1 && randomBelow(random, 3) === 0;
  const service = referenceService({ leaseContended, ...settings });
  const send = transportTo(service);
  async function transport(request) {
    if (counts.inFlight === 0 && performance.now() < counts.quietUntil) counts.early++;
    if (++counts.requests % 250 === 0) {
      counts.quietUntil = performance.now() + 300;
      return {
        status: 429,
        headers: [
          ["retry-after", "0"],
          ["retry-after", "0.3"],
        ],
        body: Buffer.from(""),
      };
    }
    counts.mostAtOnce = Math.max(counts.mostAtOnce, ++counts.inFlight);
    const reply = await lag().then(() => send(request));
    await lag();
    counts.inFlight--;
    return reply;
  }
  return { service, transport, counts };
}

/** The whole probe: the script, then exploring and shrinking. */
export async function explore(service, options = {}, plan: object = { allowWrites: true }) {
  const steps = await happinessPlan({ url: new URL(TENANT), ...plan });
  const result = await wholeProbe(steps, { transport: transportTo(service), ...options });
  return { ...result, findings: result.report.findings.filter(({ level }) => level !== "advisory") };
}

/** Explores, and shrinks only the finding that is wanted, since a fault often draws several. */
export async function exploreFor(isWanted, service, options) {
  const plan = await happinessPlan({ url: new URL(TENANT), allowWrites: true });
  const [agenda, ready] = await prepare(plan, { transport: transportTo(service), ...options });
  const findings = [];
  async function judge(capture) {
    const all = await ready.judge(capture);
    findings.push(...all.filter(({ level }) => level !== "advisory"));
    return all.filter((finding) => isWanted(finding) && finding.message === findings.find(isWanted).message);
  }
  const { failure, traces } = await runPlan(agenda, { ...ready, judge });
  if (failure) throw failure;
  return { findings, traces };
}

export function keysOf(...names: string[]) {
  return { seeds: names.map((name) => testIdentity(name).seed.toString("base64")) };
}

/** Someone who used the service before the probe came. */
export function clientOf({ tenant, settings }, name: string) {
  const { clock, random } = settings;
  const fetch = async (url, call) => tenant(new Request(url, call));
  return new Client({ identity: testIdentity(name), clock, random, fetch, tenant: TENANT });
}

/** The storage keys of every check-in, projection and consent record. */
export function storedIn({ state }) {
  return [...state.accounts.values()].flatMap((account) => account.allKeys());
}
