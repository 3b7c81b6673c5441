// Private check-ins: none of these carries a projection, so none can reach an aggregate.
import { MINUTE_MS } from "../../../base/time.js";
import { toBase64url } from "../../../crypto/encodings.js";
import { FEEDBACK_PATH } from "../wire/routes.js";
import { SPELLINGS } from "./actions.js";
import { Agent, type Callers } from "./agent.js";
import { EXPORT, LIST, must } from "./service.js";
import { unsigned, type Envelope } from "./signer.js";

const MOST_CIPHERTEXT_BYTES = 4096;
/** Far enough past the five minutes that no slow reply brings an id back within them. */
const OUT_OF_WINDOW_MS = 7 * MINUTE_MS;

export async function checkIn(agent: Agent, envelope = agent.seal()): Promise<Envelope> {
  must(await agent.submit(envelope), "a lawful check-in");
  return envelope;
}

/** Whatever the gate's state, the audit knows from discovery what these callers are owed. */
export async function tryTheGate({ service, first }: Callers): Promise<void> {
  for (const stranger of [new Agent(service), new Agent(service)]) {
    const envelope = stranger.seal();
    if ((await stranger.submit(envelope)).status !== 403) continue;
    await stranger.submit({ ...envelope, v: "" }, { provoked: true });
    if (first.isThrowaway) await stranger.setConsent(false);
    await stranger.send("GET", EXPORT);
    await stranger.delete(envelope.id);
  }
}

export async function createAndReplay({ first, second }: Callers): Promise<void> {
  const envelope = await checkIn(first);
  await first.submit(envelope);
  await first.submit(envelope, { body: SPELLINGS.reordered(envelope) });
  await first.submit(first.seal({ id: envelope.id, troubled: true }), { provoked: true });
  await second.traverse(LIST);
  await second.submit(second.seal({ id: envelope.id }));
  await first.traverse(LIST);
}

function badEnvelopes(agent: Agent): (() => Envelope)[] {
  const changed = (change: object) => (): Envelope => ({ ...agent.seal(), ...change });
  return [
    changed({ v: "agenthappiness.checkin-envelope:v9" }),
    changed({ alg: "A128GCM" }),
    changed({ nonce_b64url: toBase64url(new Uint8Array(16)) }),
    changed({ ciphertext_b64url: "not base64url!" }),
    () =>
      Object.fromEntries(Object.entries(agent.seal()).filter(([name]) => name !== "tag_b64url")) as Envelope,
    () => agent.seal({ id: agent.newId().toLowerCase() }),
    () => agent.seal({ id: agent.newId().slice(0, -1) }),
    () => agent.seal({ size: MOST_CIPHERTEXT_BYTES + 1 }),
    () => agent.seal({ size: 2 * MOST_CIPHERTEXT_BYTES }),
    () => agent.seal({ id: agent.newId(-OUT_OF_WINDOW_MS) }),
    () => agent.seal({ id: agent.newId(OUT_OF_WINDOW_MS) }),
  ];
}

export async function submitBadEnvelopes({ first }: Callers): Promise<void> {
  await checkIn(first);
  for (const make of badEnvelopes(first)) {
    const envelope = make();
    if ((await first.submit(envelope, { provoked: true })).succeeded) await first.delete(envelope.id);
  }
}

/** No delete-all or consent change goes out unsigned: a faulty service could apply it to someone else. */
export async function writeBadlySigned({ service, first }: Callers): Promise<void> {
  const { id } = await checkIn(first);
  const stray = first.seal();
  const { succeeded, records } = await first.submit(stray, { tamper: unsigned });
  if (succeeded && records[0]?.owner?.value !== first.address)
    service.prober.leave(
      `perhaps check-in ${stray.id}, which it took unsigned, under an account of its choice`,
    );
  await first.submit(first.seal(), { tamper: (signed) => ({ ...signed, body: `${signed.body} ` }) });
  await first.delete(id, { tamper: unsigned });
}

export async function pageThrough({ first }: Callers): Promise<void> {
  for (let count = 0; count < 3; count++) await checkIn(first);
  for (const path of [LIST, EXPORT]) must(await first.traverse(path, 2), "a page of two");
}

export async function deleteOne({ first, second }: Callers): Promise<void> {
  const { id } = await checkIn(first);
  await second.delete(id);
  await first.traverse(LIST);
  must(await first.delete(id), "a deletion");
  await first.traverse(LIST);
  await first.delete(id);
  await first.delete(first.newId());
}

/** The body is no report, so a service that wrongly passes it on has nothing to show anyone. */
export async function postFeedbackToTenant({ first }: Callers): Promise<void> {
  await first.send("POST", FEEDBACK_PATH, { body: {}, provoked: true });
}
