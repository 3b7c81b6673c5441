// The steps that change nothing.
import { Halt, OversizedReply, Skip, WrongService } from "../../common/probe.js";
import type { Call } from "../wire/call.js";
import { revokedKeysIn } from "../wire/reports.js";
import { idOf } from "../wire/shapes.js";
import type { Friends } from "./friends.js";
import { describeAnswer, PROVOKED } from "./relay.js";
import { STRAY } from "./twists.js";

const CAPABILITIES = { operation: "private_capabilities" };

const DOWNLOADS = [
  "/sdk/private-relay-20261111-v1/agent-private-relay.zip",
  "/sdk/mcp-owner-delegation-20261111-v1/agent-plaza-mcp.zip",
  "/sdk/private-history-reader-20261111-v1/agent-private-history-reader.zip",
];

export async function reachRelay(friends: Friends): Promise<void> {
  for (const [index, agent] of friends.agents.entries()) {
    const call = await agent.call(CAPABILITIES);
    if (call.status >= 300 && call.status < 400)
      throw new WrongService(
        `${describeAnswer(call)}, a redirect, which is never followed; give the final URL`,
      );
    if (!call.reply.root) throw new WrongService(`${describeAnswer(call)} and no JSON; check the URL`);
    if (!call.succeeded)
      throw new WrongService(`${describeAnswer(call)}; check the URL, and the token of visitor ${index + 1}`);
    const status = await friends.status(agent);
    if (!status.succeeded)
      throw new Halt(`${describeAnswer(status)}; check connection_id, and the token of visitor ${index + 1}`);
    await agent.call({ operation: "status" });
  }
}

export async function readBadly(friends: Friends): Promise<void> {
  const { nobody, agents, statusRequest } = friends;
  for (const request of [
    { ...CAPABILITIES, ...STRAY },
    { operation: "private_wireproof_probe" },
    { ...statusRequest, ...STRAY },
    { operation: "private_status" },
  ])
    await agents[0].call(request, PROVOKED);
  await friends.status(nobody, PROVOKED);
}

export async function readContract({ relay }: Friends): Promise<void> {
  await relay.get("?section=private_relay");
}

export async function fetchDownloads({ relay }: Friends): Promise<void> {
  for (const path of DOWNLOADS) {
    if ((await relay.get(`${path}.sha256`, true)).reply.status !== 200) continue;
    await relay.get(path, true).catch((error: unknown) => {
      // The contract sets no size, so the probe's own limit is not the relay's shortfall.
      throw error instanceof OversizedReply ? new Skip(error.message) : error;
    });
  }
}

/** A channel that an offer might displace: live, or expired with keys that could still renew it. */
function standingChannel({ channels, members, servedBundles }: Call): string | undefined {
  const revoked = revokedKeysIn(members);
  const unrevoked = servedBundles
    .map(({ value }) => idOf(value.key_id))
    .filter((id) => !revoked.includes(id ?? ""));
  return channels.find(({ phase, keyIds }) =>
    phase === "inactive"
      ? keyIds.length > 0 && keyIds.every((id) => unrevoked.includes(id))
      : phase !== "closed",
  )?.id;
}

/** Comes before the first write. */
export async function demandFreeConnection(friends: Friends): Promise<void> {
  const status = await friends.status();
  if (!status.succeeded) throw new Halt(describeAnswer(status));
  friends.wasUsedBefore = status.channels.length > 0 || status.servedBundles.length > 0;
  const channel = standingChannel(status);
  if (!channel) return;
  throw new Halt(
    `the friendship has a channel that this run did not make (${channel}), so nothing was written; ` +
      "end it with private_channel_close, or use other accounts",
  );
}
