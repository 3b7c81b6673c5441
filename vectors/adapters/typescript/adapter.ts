// An example adapter on WebCrypto and libsodium-wrappers: wireproof vectors run -- npx tsx adapter.ts
import { createInterface } from "node:readline";
import sodium from "libsodium-wrappers";
import { canonical, parse } from "./canonical.js";
import { checkinOps } from "./checkins.js";
import { happinessCheckOps } from "./happiness-checks.js";
import { type Ops, Reject } from "./op.js";
import { plazaCheckOps } from "./plaza-checks.js";
import { requestOps } from "./request-signature.js";
import { boxOps } from "./sealed-box.js";
import { toHex } from "./spelling.js";
import { transcriptOps } from "./transcripts.js";

const OPS: Ops = {
  hello: () => ({ name: "example-typescript", ops: Object.keys(OPS).filter((name) => name !== "hello") }),
  "canonical-json": ({ json }: { json: string }) => ({ canonical: canonical(parse(json)) }),
  ...requestOps,
  ...checkinOps,
  ...happinessCheckOps,
  ...plazaCheckOps,
  ...boxOps,
  ...transcriptOps,
};

/** The input is trusted to have the members that its op documents. */
async function answer({ id, op, input }: { id: number; op: string; input: never }): Promise<object> {
  const run = OPS[op];
  if (!run) throw new Error(`no op is called ${op}`);
  try {
    const steps = Object.entries(await run(input));
    const spelt = steps.map(([name, value]) => [name, value instanceof Uint8Array ? toHex(value) : value]);
    return { id, output: Object.fromEntries(spelt) };
  } catch (error) {
    if (error instanceof Reject) return { id, reject: error.message };
    // Ends the process, so that a bug never passes for a rejection.
    throw error;
  }
}

await sodium.ready;
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await answer(JSON.parse(line))));
}
