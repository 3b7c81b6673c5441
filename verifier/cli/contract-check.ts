import { EXIT } from "../base/exit-codes.js";
import { toJson } from "../base/inert.js";
import { affectedClauses, impactsOf } from "../contracts/common/drift/copy.js";
import { loadCopy, renderDrift } from "../tools/drift/index.js";
import { stdoutPaint } from "./terminal.js";

export async function run(file: string, { format }: { format: "text" | "json" }): Promise<void> {
  const copy = await loadCopy(file);
  const differences = impactsOf(copy);
  const drifted = differences.length > 0;
  process.exitCode = drifted ? EXIT.failed : EXIT.passed;
  process.stdout.write(
    format === "text"
      ? renderDrift(file, copy.edition, differences, stdoutPaint())
      : toJson({
          format: "wireproof.drift/1",
          contract: copy.edition.name,
          drifted,
          differences,
          clauses: affectedClauses(differences),
        }),
  );
}
