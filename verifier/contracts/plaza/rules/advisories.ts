import { groupBy } from "../../../base/collections.js";
import { breach, isDone } from "../../../contract.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import { isLowOrder } from "../../../crypto/sealed-box.js";
import type { Topic } from "../../common/topic.js";
import type { PlazaEvent } from "../events.js";
import type { Commit } from "../state/commit.js";
import type { Detail, Publication } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { earliestOnly, ENVELOPE, historyRule } from "./shared.js";

/** Padded boxes differ in size by whole blocks. No scheme's blocks are smaller than this. */
const SMALLEST_BLOCK_BYTES = 16;

type Shown = Detail & { readonly beside?: PlazaEvent | undefined };

function* unpadded(relay: Relay): Generator<Shown> {
  const commits = [...relay.commits.values()];
  const [first] = commits;
  const isOtherSize = ({ heading, event }: Commit): boolean =>
    (heading.size - first!.heading.size) % SMALLEST_BLOCK_BYTES !== 0 && relay.owns(event);
  const other = commits.find(isOtherSize);
  if (other) yield { event: other.event, beside: first?.event };
}

function bundlesOf({ keys }: Relay): Publication[] {
  return [...keys.values()].flatMap(({ bundle }) => bundle ?? []);
}

function* unsignedControl(relay: Relay): Generator<Shown> {
  for (const event of relay.events.all)
    if (isDone(event) && /^private_(key_revoke|channel_close)$/.test(event.kind)) yield { event };
  for (const [first, ...later] of groupBy(bundlesOf(relay), ({ owner }) => owner).values()) {
    for (const { event, isServed } of later) if (!isServed) yield { event, beside: first?.event };
  }
}

function* unprovedKeys(relay: Relay): Generator<Publication & Shown> {
  for (const [x, [first, ...others]] of groupBy(bundlesOf(relay), ({ encryptionKey }) => encryptionKey)) {
    const bytes = fromAnyBase64(x);
    if (first && bytes?.length === 32 && isLowOrder(bytes)) yield first;
    for (const other of others) if (other.owner !== first?.owner) yield { ...other, beside: first?.event };
  }
}

export const advisories: Topic = {
  name: "advisories",
  clauses: [
    {
      id: "plaza.advisory.message-length",
      summary: "A sealed box is its payload plus 48 bytes, and the contract asks for no padding.",
      sources: ["/data/security_boundaries/server_metadata_visible", "/data/suite"],
      needs: ["history"],
      basis: "advisory",
      severity: "low",
      remedy: "Pad payloads to a few fixed sizes before sealing them.",
      rules: earliestOnly(
        historyRule("server", unpadded, ({ beside }) =>
          breach({
            message: "Ciphertexts are not padded, so the relay learns each message's length.",
            pointer: `${ENVELOPE}/ciphertext`,
            alongside: [beside],
          }),
        ),
      ),
    },
    {
      id: "plaza.advisory.bearer-controls-keys",
      summary: "Revoking, closing and publishing another bundle need no signature from the pinned key.",
      sources: ["/data/schemas/anyOf/2", "/data/schemas/anyOf/5", "/data/authority/authenticates"],
      needs: ["history"],
      basis: "advisory",
      severity: "medium",
      remedy: "Have the pinned key sign revocations, closes and its successor.",
      rules: [
        historyRule("server", unsignedControl, ({ beside }) =>
          breach({
            message: "A bearer token alone changed keys or channels, so a stolen one can cut off history.",
            pointer: "/request/body/operation",
            isSurplus: true,
            alongside: [beside],
          }),
        ),
      ],
    },
    {
      id: "plaza.advisory.encryption-key-unproved",
      summary: "A bundle proves possession of its signing key only.",
      sources: ["/data/wire/public_bundle/proof", "/data/wire/public_bundle/encryption_public_key"],
      needs: ["history"],
      basis: "advisory",
      severity: "low",
      remedy: "Refuse encryption keys of low order, and those that another visitor has published.",
      rules: [
        historyRule("server", unprovedKeys, ({ beside, pointer }) =>
          breach({
            message: beside
              ? "Two visitors list the same encryption key."
              : "A bundle lists an encryption key of low order.",
            pointer: `${pointer}/encryption_public_key`,
            alongside: [beside],
          }),
        ),
      ],
    },
  ],
};
