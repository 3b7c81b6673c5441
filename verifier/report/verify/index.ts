import { usageError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { refuseStrayOptions } from "../../base/option-names.js";
import { readText, textOf } from "../../formats/files/whole-file.js";
import { storedAt, type InputSource } from "../../formats/input.js";
import { fingerprintOf, openReport, parsePublicKey, type Attestation } from "../signing/index.js";
import { matchInputs, type InputCheck } from "./inputs.js";
import type { ReproduceOptions, Reproduction } from "./reproduce.js";

/** A file's path, or its content with a name for messages. */
export type FileSource = string | { readonly name: string; readonly content: string | Uint8Array };

export interface VerifyOptions extends ReproduceOptions {
  /** The signed report: report.dsse.json or report.sigstore.json. */
  readonly report: FileSource;
  /** The signer's public key, in PEM form. */
  readonly key: FileSource;
  /** The files that the report is said to be about, under any names and in any order. */
  readonly inputs?: readonly InputSource[] | undefined;
  /** Audit the inputs again, and compare. `plugins`, `keys`, `profile`, `policy` and `baseline` need this. */
  readonly reproduce?: boolean | undefined;
}

export interface Verification {
  /** The key signed this report, each input given is one of its own and, if that was asked, it reproduced. */
  readonly verified: boolean;
  /** The key's algorithm, and the SHA-256 of its DER. */
  readonly signer: { readonly algorithm: string; readonly sha256: string };
  /** The report, its gate and its issue time. Absent when the key did not sign these bytes. */
  readonly signed?: Attestation;
  readonly inputs: readonly InputCheck[];
  /** Absent when it was not asked for, or the signature or an input failed first. */
  readonly reproduction?: Reproduction;
}

function read(source: FileSource, mostBytes: number): [text: string, name: string] {
  return typeof source === "string"
    ? [readText(source, mostBytes), source]
    : [textOf(source.name, Buffer.from(source.content)), source.name];
}

function refuseMisuse(options: VerifyOptions): void {
  refuseStrayOptions("verify", options, [
    "report",
    "key",
    "inputs",
    "reproduce",
    "tlsKeys",
    "map",
    "plugins",
    "keys",
    "seed",
    "profile",
    "policy",
    "baseline",
    "onProgress",
  ]);
  const idle = (["plugins", "keys", "profile", "policy", "baseline", "tlsKeys", "map"] as const).find(
    (name) => options[name] !== undefined,
  );
  if (idle && !options.reproduce)
    throw usageError(
      `--${idle.replace("tlsKeys", "tls-keys").replace("plugins", "plugin")} is for auditing again: add --reproduce`,
    );
  if ((options.inputs ?? []).filter((input) => input === "-").length > 1)
    throw usageError("standard input (-) can be given only once");
}

/**
 * Checks a signed report. `verified` says nothing of whether the audit passed: `signed.gate` does.
 * Throws a WireproofError when a file cannot be read, or is of another kind.
 */
export async function verify(options: VerifyOptions): Promise<Verification> {
  refuseMisuse(options);
  const key = parsePublicKey(...read(options.key, LIMITS.settingsBytes));
  const signer = { algorithm: key.name, sha256: fingerprintOf(key) };
  const [text, name] = read(options.report, LIMITS.reportBytes);
  const signed = openReport(text, name, key);
  if (!signed) return { verified: false, signer, inputs: [] };

  const given = (options.inputs ?? []).map(storedAt);
  try {
    const matched = await matchInputs(signed.report, given);
    const verified = matched.checks.every(({ status }) => status === "matches" || status === "not-given");
    const result = { verified, signer, signed, inputs: matched.checks };
    if (!verified || !options.reproduce) return result;

    // The contracts load only when they are needed.
    const reproduction = await (await import("./reproduce.js")).reproduce(signed, matched, options);
    const { status } = reproduction;
    return {
      ...result,
      reproduction,
      verified: status === "reproduced" || status === "reproduced-without-keys",
    };
  } finally {
    await Promise.all(given.map(({ stored }) => stored.close()));
  }
}
