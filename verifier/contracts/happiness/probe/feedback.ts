// Feedback goes to the apex that the user gave. The status URL in a receipt is never used.
import { named } from "../../../base/members.js";
import type { Call } from "../wire/call.js";
import { APP_NAME, FEEDBACK_PATH } from "../wire/routes.js";
import type { Agent, Callers } from "./agent.js";
import { must } from "./service.js";
import { unsigned, type Sending } from "./signer.js";

const REPORT = {
  spec: "ag3nt-feedback:v1",
  target_app: APP_NAME,
  kind: "other",
  subject: "Conformance test, please ignore",
  body: "Sent by wireproof probe, which withdraws it at once.",
};
const BAD_REPORTS = [{ kind: "test" }, { subject: REPORT.subject.padEnd(201, ".") }, { context: "none" }];
/** The contract does not spell out this body. */
const WITHDRAWAL = { state: "withdrawn", reason: "It was only a conformance test." };

interface Filed {
  readonly call: Call;
  readonly path: string | undefined;
  /** `again` marks a withdrawal of what the service has wrongly withdrawn already. */
  withdraw(again?: boolean): Promise<void>;
}

/** A report cannot be deleted, so the most that a probe can do is withdraw it and say so. */
async function file(reporter: Agent, origin: string, sending: Sending): Promise<Filed> {
  const { prober } = reporter.service;
  const forget = prober.undo(`a feedback report that ${reporter.address} may have filed`, async () => false);
  const call = await reporter.send("POST", FEEDBACK_PATH, { origin, ...sending });
  const id = named(
    call.members.filter(({ parent }) => parent?.name === "report"),
    "id",
  )?.value;
  const isNamed = call.succeeded && (typeof id === "string" || typeof id === "number");
  if (isNamed || (call.status >= 300 && call.status < 500)) forget();
  if (!isNamed) return { call, path: undefined, withdraw: async () => {} };

  const path = `${FEEDBACK_PATH}/${encodeURIComponent(id)}`;
  const settled = prober.undo(`feedback report ${id}, nor withdraw it`, () => withdraw().then(() => true));
  async function withdraw(again = false): Promise<void> {
    const { succeeded, status } = await reporter.send("PATCH", path, {
      origin,
      body: WITHDRAWAL,
      provoked: again,
    });
    settled();
    const state =
      succeeded || (again && status === 409) ? "withdrawn" : `whose withdrawal got HTTP ${status}`;
    prober.leave(`feedback report ${id}, ${state}; the contract has no way to delete a report`);
  }
  return { call, path, withdraw };
}

export async function sendFeedback({ first, second }: Callers, origin: string): Promise<void> {
  const { call, path, withdraw } = await file(first, origin, { body: REPORT });
  must(call, "a lawful report");
  if (path === undefined) return;
  const readStatus = (): Promise<Call> => first.send("GET", path, { origin });
  await readStatus();
  await first.send("GET", path, { origin, tamper: unsigned });
  await second.send("GET", path, { origin, provoked: true });
  const unlawful = [
    await second.send("PATCH", path, { origin, body: WITHDRAWAL, provoked: true }),
    await first.send("PATCH", path, { origin, body: { ...WITHDRAWAL, reason: "" }, provoked: true }),
  ];
  if (first.isThrowaway) await first.deleteAll();
  await readStatus();
  await withdraw(unlawful.some(({ succeeded }) => succeeded));

  for (const change of BAD_REPORTS)
    await (await file(first, origin, { body: { ...REPORT, ...change }, provoked: true })).withdraw();
}
