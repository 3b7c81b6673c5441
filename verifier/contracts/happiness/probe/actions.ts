// What a step of a Happiness sequence may say, and the wrong or unusual bodies that it can ask for.
import { canonicalJson } from "../../../crypto/canonical-json.js";
import { toBase64, toBase64url } from "../../../crypto/encodings.js";
import type { Model, ProbeRequest } from "../../common/probe.js";
import { DELETE_ALL } from "./agent.js";
import { withHeader, type Envelope } from "./signer.js";

/** With --keys, the first two are its seeds. */
export const NAMES = ["ann", "bob", "cyd", "dee"] as const;

function reversed(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([name, member]) => [name, reversed(member)])
      .reverse(),
  );
}

/** Each has the canonical form of the plain one. */
export const SPELLINGS = {
  reordered: (body: object): string => JSON.stringify(reversed(body), null, 2),
  escaped: (body: object): string =>
    canonicalJson(body).replace(/[_.A0]/g, (each) => `\\u00${each.charCodeAt(0).toString(16)}`),
  // Past the cap, which is on the canonical form.
  padded: (body: object): string => canonicalJson(body).replace("{", "{".padEnd(8200)),
};

const bytes = (length: number): string => toBase64url(new Uint8Array(length));
const PROJECTION = { blocked: false, rework_band: "none", runway_pressure: "watch" };

/** Members laid over a sealed envelope; undefined takes one out. Each breaks a rule that the contract states. */
export const ENVELOPE_FLAWS = {
  marker: () => ({ v: "agenthappiness.checkin-envelope:v01" }),
  "no-marker": () => ({ v: undefined }),
  algorithm: () => ({ alg: "A256GCM" }),
  "short-nonce": () => ({ nonce_b64url: bytes(11) }),
  "long-nonce": () => ({ nonce_b64url: bytes(13) }),
  "plain-base64": () => ({ nonce_b64url: "+/".repeat(8) }),
  "no-ciphertext": () => ({ ciphertext_b64url: undefined }),
  "id-letter": ({ id }) => ({ id: `${id.slice(0, -1)}U` }),
  "id-long": ({ id }) => ({ id: `${id}0` }),
  "id-newline": ({ id }) => ({ id: `${id}\n` }),
  // Its time is right in the low 48 bits.
  "id-overflow": ({ id }) => ({ id: `8${id.slice(1)}` }),
  "projection-band": () => ({ projection: { ...PROJECTION, rework_band: "twice" } }),
  "projection-pressure": () => ({ projection: { ...PROJECTION, runway_pressure: "Urgent" } }),
  "projection-flag": () => ({ projection: { ...PROJECTION, blocked: 0 } }),
  "projection-part": () => ({ projection: { blocked: false } }),
  "projection-false": () => ({ projection: false }),
} satisfies Record<string, (envelope: Envelope) => object>;

export const CONSENT_FLAWS = {
  "no-revision": () => ({ expected_revision: undefined }),
  "null-revision": () => ({ expected_revision: null }),
  "text-revision": (revision) => ({ expected_revision: String(revision) }),
  "text-flag": () => ({ enabled: "false" }),
  "no-flag": () => ({ enabled: undefined }),
} satisfies Record<string, (revision: number) => object>;

export const WIPE_FLAWS = {
  "no-body": "",
  "not-json": "{",
  empty: {},
  "no-marker": { confirm: DELETE_ALL.confirm },
  "true-confirmation": { ...DELETE_ALL, confirm: true },
  "cut-confirmation": { ...DELETE_ALL, confirm: "delete" },
  "spaced-confirmation": { ...DELETE_ALL, confirm: `${DELETE_ALL.confirm} ` },
};

/** Both still name the probe's own key, so a service that is fooled harms nobody else. */
export const FORGERIES = {
  signature: withHeader("x-agent-sig", toBase64(new Uint8Array(64).fill(1))),
  nonce: (request: ProbeRequest) =>
    withHeader("x-agent-nonce", `${request.headers?.["x-agent-nonce"]}0`)(request),
};

const SEALED_PARTS = ["nonce", "ciphertext", "tag"] as const;

/** One step of a replay file. `ACTIONS` says which members each `do` takes. Any step may add `times`, to repeat it. */
export interface Action {
  readonly do: keyof typeof ACTIONS;
  readonly as?: (typeof NAMES)[number];
  /** Steps of one kind with the same name send the same signed bytes. */
  readonly request?: string;
  readonly forge?: keyof typeof FORGERIES;
  /** Names a check-in, so that it can be sent again or deleted. */
  readonly id?: string;
  /** Of a new check-in, in seconds. */
  readonly age?: number;
  /** A new check-in takes the last one's time. */
  readonly twin?: boolean;
  /** Of a new check-in, in bytes. */
  readonly size?: number;
  /** Sends another caller's envelope for this `id`. */
  readonly copy?: boolean;
  readonly spelling?: keyof typeof SPELLINGS;
  /** The part of the envelope that differs in this request. */
  readonly change?: (typeof SEALED_PARTS)[number] | "all";
  readonly projection?: "calm" | "troubled";
  readonly flaw?: string;
  /** Deletes the record at the cursor, or asks for a mere prefix of an id. */
  readonly which?: "cursor" | "prefix";
  readonly limit?: number;
  /** Stops after this many. */
  readonly pages?: number;
  /** Goes on from where that identity stopped. */
  readonly cursor?: (typeof NAMES)[number] | "made-up";
  readonly enabled?: boolean;
  /** How far the expected revision of consent lags the real one. */
  readonly behind?: number;
  readonly seconds?: number;
}

const SIGNED = { as: NAMES, request: "name", forge: Object.keys(FORGERIES) } as const;
const READ = {
  ...SIGNED,
  limit: { min: 0, max: 1000 },
  pages: { min: 1, max: 200 },
  cursor: [...NAMES, "made-up"],
} as const;

export const ACTIONS = {
  create: {
    ...SIGNED,
    id: "name",
    age: { min: -600, max: 600 },
    twin: "flag",
    size: { min: 0, max: 8192 },
    copy: "flag",
    spelling: Object.keys(SPELLINGS),
    change: [...SEALED_PARTS, "all"],
    projection: ["calm", "troubled"],
    flaw: Object.keys(ENVELOPE_FLAWS),
  },
  delete: { ...SIGNED, id: "name", which: ["cursor", "prefix"] },
  list: READ,
  export: READ,
  consent: { ...SIGNED, enabled: "flag", behind: { min: -99, max: 99 }, flaw: Object.keys(CONSENT_FLAWS) },
  /** A delete-all. */
  wipe: { ...SIGNED, flaw: Object.keys(WIPE_FLAWS) },
  /** Reads this week's, and needs --allow-aggregate. */
  aggregate: {},
  wait: { seconds: { min: 0, max: 30 } },
} as const satisfies Model["actions"];
