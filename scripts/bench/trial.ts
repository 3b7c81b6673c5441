import { join } from "node:path";
import { getOrCreate } from "../../verifier/base/collections.js";
import { captureOf, type Capture, type Shape } from "./capture.js";
import { writeExtreme, type Extreme } from "./extremes.js";
import { measureNode, REPORT_PEAK, type ProcessRun } from "./process.js";
import { runAudit, timeBareLoop } from "./runs.js";
import type { Subject } from "./subject.js";

/** One round for one contract. Measures that need the same audit share one run of it. */
export class Trial {
  private readonly audits = new Map<string, ProcessRun>();

  constructor(
    readonly subject: Subject,
    private readonly command: string,
    private readonly folder: string,
  ) {}

  async bareLoop(shape: Shape): Promise<number> {
    return timeBareLoop(await this.capture(shape));
  }

  async audit(shape: Shape, withKeys: boolean): Promise<ProcessRun> {
    const capture = await this.capture(shape);
    return getOrCreate(this.audits, `${capture.file} ${withKeys}`, () =>
      runAudit([...REPORT_PEAK, this.command], this.subject, capture, withKeys, shape.flaw),
    );
  }

  /** The seconds of an audit and of `node -e 0`, with no flag that would slow either's start. */
  async start(shape: Shape): Promise<[audit: number, node: number]> {
    const audit = runAudit([this.command], this.subject, await this.capture(shape), false);
    return [audit.seconds, measureNode(["-e", "0"]).seconds];
  }

  /** A refusal would take little memory, so it is no result. */
  async extreme(extreme: Extreme, command: "audit" | "extract"): Promise<ProcessRun> {
    const { file, keysFile } = await writeExtreme(this.subject, extreme, this.folder);
    const out = command === "extract" ? ["--overwrite", "--out", join(this.folder, "extract.jsonl")] : [];
    const run = measureNode([
      ...REPORT_PEAK,
      this.command,
      command,
      file,
      "--keys",
      keysFile,
      ...this.subject.flags,
      ...out,
    ]);
    if (run.stdout === "") throw new Error(`${command} did not read "${extreme.name}" (exit ${run.status})`);
    return run;
  }

  private capture(shape: Shape): Promise<Capture> {
    return captureOf(this.subject, shape, this.folder);
  }
}
