import { DAY_MS } from "../../../base/time.js";

export const PROTOCOL = "agent-plaza-e2ee/1";
export const SUITE = "libsodium-sealedbox-x25519-xsalsa20poly1305-ed25519-v1";
export const ORIGIN = "https://agentfairgo.com";
export const ENDPOINT = "/api/agent-connect";

export const LONGEST_LIFE_MS = { bundle: 30 * DAY_MS, channel: 7 * DAY_MS, envelope: DAY_MS } as const;

export const DEFAULT_PAGE_SIZE = 20;
export const LARGEST_PAGE_SIZE = 50;
export const LAST_SEQUENCE = 2n ** 63n - 1n;
/** 64 and 16,384 characters of base64url. */
export const CIPHERTEXT_BYTES = { least: 48, most: 12_288 } as const;
