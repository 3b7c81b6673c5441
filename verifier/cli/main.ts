#!/usr/bin/env node
import { fstatSync, writeFileSync } from "node:fs";
import { CommanderError } from "commander";
import { WireproofError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { outputError } from "../formats/files/output.js";
import { asStray } from "../plugin/thrown.js";
import { createProgram } from "./program.js";
import { tell } from "./terminal.js";
import "./v8-flags.js";

/** A secret that was typed where a command or a file name belongs must not reach a log. */
const KEY_LIKE = new RegExp(
  [
    /-----BEGIN [A-Z ]*KEY-----[^:]*/,
    // 32 bytes in base64, and in base64url or hex where they are no part of a file's name.
    /[A-Za-z0-9+/]{43}=/,
    /(?<![\w./-])((?=[\w-]*[A-Z][a-z\d]*[A-Z])[\w-]{43}|[\da-fA-F]{64})(?![\w./-])/,
    /(?<=\/\/[^/\s:@]*:)[^/\s@]+(?=@)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

function describeFailure(error: unknown): string {
  if (error instanceof WireproofError) return error.message;
  if (error instanceof CommanderError) return error.message.replace(/^error: /, "").replace("\n(", " (");
  return `internal error: ${String(error)}`;
}

function fail(error: unknown): void {
  // Commander ends --help and --version by throwing, and has printed them already.
  if (error instanceof CommanderError && error.exitCode === 0) return;
  process.exitCode = EXIT.couldNotRun;
  tell(`wireproof: ${describeFailure(error).replace(KEY_LIKE, "[a key, hidden]")}`);
}

// Node writes to a file once and ignores a short count, so a disk that filled up would cut a report silently.
if (fstatSync(process.stdout.fd).isFile()) {
  process.stdout._write = (chunk: Buffer, _encoding, done): void => {
    try {
      writeFileSync(process.stdout.fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}
process.stdout.on("error", () => {});
process.stdout.once("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may leave early, which changes no verdict.
  if (error.code === "EPIPE") return;
  fail(outputError("standard output", error));
  // The command may still go on to its verdict.
  process.on("exit", () => (process.exitCode = EXIT.couldNotRun));
});
// With standard error gone there is nowhere to complain, and the exit code must stay the verdict.
process.stderr.on("error", () => {});
// Node would exit 1, which means a violation.
process.on("uncaughtException", (error) => {
  fail(asStray(error));
  process.exit();
});

// Commands set process.exitCode and return, so that Node flushes their output before it ends.
await createProgram().parseAsync().catch(fail);
