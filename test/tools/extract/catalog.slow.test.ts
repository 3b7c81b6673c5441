import { readFileSync } from "node:fs";
import t from "tap";
import { FAULTS } from "../../../fixtures/faults.js";
import { scratchFolder } from "../../cli/run.js";
import { assertSameVerdicts } from "./support.js";

const folder = scratchFolder(t);

for (const fault of FAULTS) {
  t.test(fault.name, async (t) => {
    const { content, options, secrets } = await fault.faulty();
    if (!content.includes('"startedDateTime"')) {
      const refused = assertSameVerdicts(t, folder, [{ name: "document", content }], options);
      return t.rejects(refused, /is one JSON document, not a capture/);
    }
    const { path, leaks } = await assertSameVerdicts(t, folder, [{ name: "capture", content }], options);
    const text = readFileSync(path, "utf8");
    const held = secrets.filter(
      (secret) => secret.length >= 24 && !secret.includes(" ") && text.includes(secret),
    );
    if (leaks.length === 0) t.strictSame(held, [], "it holds no key or token, unless it says so");
  });
}
