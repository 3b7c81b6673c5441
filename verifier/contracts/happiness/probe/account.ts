// Steps that change a whole account, and so run only as throwaway identities.
import { Agent, DELETE_ALL, type Callers } from "./agent.js";
import { checkIn } from "./checkins.js";
import { readWeek } from "./reads.js";
import { EXPORT, must } from "./service.js";
import type { Envelope } from "./signer.js";

export async function changeConsent({ first }: Callers): Promise<void> {
  must(await first.setConsent(true), "an opt-in");
  await checkIn(first);
  await first.traverse(EXPORT);
  must(await first.setConsent(false), "a revocation");
  await first.traverse(EXPORT);
  for (const change of [
    { expected_revision: first.revision - 1 },
    { expected_revision: first.revision + 5 },
    { v: "agenthappiness.aggregate-consent:v9" },
    { enabled: "no" },
  ])
    await first.setConsent(false, change);
}

export async function deleteEverything({ service, second }: Callers): Promise<void> {
  const agent = new Agent(service);
  await checkIn(second);
  must(await agent.setConsent(true), "an opt-in");
  for (const change of [
    { confirm: DELETE_ALL.confirm.toLowerCase() },
    { v: "agenthappiness.delete-all:v9" },
  ]) {
    await checkIn(agent);
    await agent.deleteAll({ ...DELETE_ALL, ...change });
  }
  await checkIn(agent);
  await agent.traverse(EXPORT);
  must(await agent.deleteAll(), "a delete-all");
  await agent.traverse(EXPORT);
  await second.traverse(EXPORT);
}

async function contribute(agent: Agent, troubled = false): Promise<Envelope> {
  return checkIn(agent, agent.seal({ project: true, troubled }));
}

/** The week is read after each event, so that a miscount points to its cause. */
export async function buildCohort({ service }: Callers): Promise<void> {
  const [one, two, three, outsider] = [
    new Agent(service),
    new Agent(service),
    new Agent(service),
    new Agent(service),
  ];
  for (const agent of [one, two, three]) {
    // A third revision shows whether a record names the one in force.
    for (const enabled of agent === one ? [true, false, true] : [true])
      must(await agent.setConsent(enabled), "a consent change");
    await contribute(agent);
    await readWeek(service);
  }
  await contribute(one, true);
  const repeated = await contribute(one, true);
  await readWeek(service);
  for (const event of [
    () => one.submit(repeated),
    () => outsider.submit(outsider.seal({ project: true }), { provoked: true }),
    () => one.delete(repeated.id),
    () => three.setConsent(false),
  ]) {
    await event();
    await readWeek(service);
  }
  await one.traverse(EXPORT);
  for (const change of [{ rework_band: "twice" }, { blocked: "no" }]) {
    const envelope = two.seal({ project: true });
    await two.submit(
      { ...envelope, projection: { ...(envelope["projection"] as object), ...change } },
      { provoked: true },
    );
  }
}
