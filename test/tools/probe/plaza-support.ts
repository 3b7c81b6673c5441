import { ENDPOINT, ORDINARY } from "../../../fixtures/plaza/contract.js";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { Relay } from "../../../fixtures/plaza/relay/index.js";
import { plazaPlan } from "../../../verifier/contracts/plaza/probe/index.js";
import { auditWithoutCauses } from "../../../verifier/audit.js";
import { prepare } from "../../../verifier/tools/probe/index.js";
import { runPlan } from "../../../verifier/tools/probe/run.js";
import { captureText } from "../../../verifier/tools/record/har-entry.js";

// A reserved name that no request leaves the process for.
export const RELAY = "https://relay.example";
export const PROFILE = { ...FIXTURE_PROFILE, plaintext_operations: [ORDINARY.send] };

export const BRIEFLY = { run: { only: ["conversation"] } };

/** A reference relay whose clock jumps ahead where the probe would wait. */
export function site({ profile = PROFILE, aheadMs = 0, ...settings } = {}) {
  const now = () => Date.now() + aheadMs;
  const relay = new Relay({ ...settings, profile, clock: { now } });
  return { relay, profile, now, skip: (milliseconds) => void (aheadMs += Math.max(milliseconds, 0)) };
}

/**
 * `answer` stands between the probe and the relay: it gets the request's body, and the way on. Only the findings
 * that `shrinks` picks are shrunk.
 */
export async function probe(
  { relay, profile, skip },
  { answer = (_body, pass) => pass(), run = {}, shrinks = undefined, ...flags } = {},
) {
  const settings = {
    url: new URL(RELAY),
    accounts: relay.accounts,
    profile: { plaza: profile },
    allowWrites: true,
    ...flags,
  };
  const plan = await plazaPlan(settings);
  const pause = async (milliseconds) => skip(milliseconds);
  const model = { ...plan.model!, player: (prober) => plan.model!.player(Object.assign(prober, { pause })) };
  const transport = async ({ url, method, headers, body }) => {
    const pass = () => relay.fetch(new Request(url, { method, headers, body }));
    const reply = await answer(JSON.parse(body ?? "{}"), pass);
    return {
      status: reply.status,
      headers: [...reply.headers],
      body: Buffer.from(await reply.arrayBuffer()),
    };
  };
  const options = { profile: settings.profile };
  const [agenda, ready] = await prepare({ ...plan, model }, { transport, audit: options, ...run });
  const judge = shrinks && (async (capture) => (await ready.judge(capture)).filter(shrinks));
  const result = await runPlan(agenda, { ...ready, judge });
  if (result.failure) throw result.failure;
  const report = await auditWithoutCauses({
    ...options,
    inputs: [{ name: "capture", content: captureText(result.entries) }],
  });
  return { ...result, report, findings: report.findings.filter(({ level }) => level !== "advisory") };
}

/** A request about the friendship by its first friend, out of the probe's sight. */
export async function ask({ relay }, request: object) {
  const { connection_id, visitors } = relay.accounts;
  const headers = { authorization: `Bearer ${visitors[0].token}` };
  const body = JSON.stringify({ connection_id, ...request });
  const reply = await relay.fetch(new Request(RELAY + ENDPOINT, { method: "POST", headers, body }));
  return (await reply.json()).data;
}

export function assertPasses(t, { findings, shortfalls, report }) {
  t.strictSame(
    { findings, shortfalls, outcome: report.outcome },
    { findings: [], shortfalls: [], outcome: "clean" },
  );
}
