// Other people's captures: an extract keeps their verdicts, and a keyed report of them reproduces without keys.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { Draft } from "../../verifier/tools/extract/file.js";
import { extract } from "../../verifier/tools/extract/index.js";
import { audit } from "../../verifier/index.js";
import { scratchFolder, wireproof } from "../cli/run.js";
import { assertSameVerdicts } from "../tools/extract/support.js";
import { reproduced } from "../report/verify/support.js";

const scratch = scratchFolder(t);

for (const name of readdirSync("../shared/har").filter((each) => each.endsWith(".har"))) {
  t.test(name, async (t) => {
    const inputs = [`../shared/har/${name}`];
    if (name.startsWith("signed-")) await assertSameVerdicts(t, scratch, inputs);
    else t.has(await extract({ inputs }, new Draft(join(scratch, name))), { kept: 0 });
  });
}

const profiles = new Map();
function learnedProfile(args, cwd) {
  if (!profiles.has(args.join())) {
    const path = join(scratch, `profile-${profiles.size}.yaml`);
    wireproof(["profile", "learn", ...args, "--out", path], { cwd });
    profiles.set(args.join(), path);
  }
  return profiles.get(args.join());
}

for (const contract of ["happiness", "plaza"]) {
  for (const name of readdirSync(`../shared/samples/${contract}`)) {
    const folder = `../shared/samples/${contract}/${name}`;
    if (!existsSync(`${folder}/case.json`)) continue;
    t.test(`${contract}/${name}`, async (t) => {
      const { audit: args, learn, secrets = [] } = JSON.parse(readFileSync(`${folder}/case.json`, "utf8"));
      const inputs = [`${folder}/${args[0]}`];
      const options = {
        keys: args.includes("--keys") ? `${folder}/${args[args.indexOf("--keys") + 1]}` : undefined,
        coverage: ["complete", "sampled"].find((each) => args.includes(`--${each}`)),
        profile: learn && learnedProfile(learn, folder),
      };
      const report = await audit({ ...options, inputs });
      const { path, leaks } = await assertSameVerdicts(t, scratch, inputs, options, report);
      const text = readFileSync(path, "utf8");
      const held = secrets.filter((secret) => !secret.includes(" ") && text.includes(secret));
      if (leaks.length === 0) t.strictSame(held, [], "it holds no key or token, unless it says so");

      t.has(await reproduced(report, inputs, { profile: options.profile }), { verified: true });
    });
  }
}
