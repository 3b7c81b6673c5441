// SDKs that were written apart from the search: each gives all five signatures, and exposes a forged envelope.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import t from "tap";
import { audit } from "../../verifier/index.js";
import { scratchFolder, wireproof } from "../cli/run.js";
import { zip } from "../formats/writers.js";

const scratch = scratchFolder(t);
const SAMPLES = "../shared/samples/plaza";

for (const name of ["joined", "json-array", "length-prefixed"]) {
  t.test(name, async (t) => {
    const [folder, sdk, profile] = [
      `../shared/sdks/${name}`,
      join(scratch, "sdk.zip"),
      join(scratch, `${name}.yaml`),
    ];
    const files = readdirSync(folder, { recursive: true }).filter((path) =>
      statSync(join(folder, path)).isFile(),
    );
    writeFileSync(sdk, zip(files.map((path) => [path, readFileSync(join(folder, path))])));
    const learned = wireproof([
      "profile",
      "learn",
      `${SAMPLES}/_layouts/${name}/capture.har.gz`,
      "--sdk",
      sdk,
      "--out",
      profile,
    ]);
    t.equal(learned.status, 0);
    t.match(learned.stderr, /^Running the code in /);
    for (const kind of ["key_proof", "offer", "acceptance", "envelope", "acknowledgement"])
      t.match(learned.stdout, new RegExp(`^ {2}${kind}: .* fits (\\d+) of \\1 signatures$`, "m"));

    const text = gunzipSync(readFileSync(`${SAMPLES}/lawful-learned-${name}/capture.har.gz`)).toString();
    const judge = (content) => audit({ inputs: [{ name, content }], profile });
    const violations = ({ findings }) => findings.filter(({ level }) => level === "violation");
    const lawful = await judge(text);
    t.strictSame(violations(lawful), []);
    t.notMatch(JSON.stringify(lawful.clauses), "no profile does");

    const sent = JSON.parse(text).log.entries.map(({ request }) =>
      JSON.parse(request.postData?.text ?? "{}"),
    );
    const [one, other] = new Set(sent.flatMap(({ envelope }) => envelope?.signature ?? []));
    const forged = violations(await judge(text.replaceAll(one, other)));
    t.match(
      forged.map(({ clause }) => clause).join(),
      /plaza\.[\w.-]*envelope[\w.-]*signature|signature[\w.-]*envelope/,
    );
  });
}
