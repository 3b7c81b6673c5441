// Audits a faulty capture of each contract, then tests a faulty client, showing each command.
import { spawnSync } from "node:child_process";
import { openSync, rmSync } from "node:fs";
import { stdoutPaint } from "../verifier/cli/terminal.js";

/** Git ignores it, and it stays for the reader to look at. */
const OUT = "demo-output";
const CAPTURE = "fixtures/captures/happiness-faulty.har";
const KEYS = "fixtures/captures/happiness-keys.yaml";
const PLAZA = "fixtures/captures/plaza";
const PROFILE = `${OUT}/plaza-profile.yaml`;
const RESULT = `${OUT}/vector-result.json`;

const STEPS = [
  { why: "Make a key pair for signing reports.", command: `keygen --out ${OUT}/key.pem`, exit: 0 },
  {
    why: "Audit a Happiness capture with faults planted in it, and sign the report. Violations exit 1.",
    command: `audit ${CAPTURE} --keys ${KEYS} --out ${OUT} --sign ${OUT}/key.pem`,
    exit: 1,
  },
  {
    why: "Anyone with the public key can check the report, and that it is about this capture.",
    command: `verify ${OUT}/report.dsse.json --key ${OUT}/key.pub.pem ${CAPTURE}`,
    exit: 0,
  },
  {
    why: "Plaza does not publish the bytes that it signs, so without a profile its signatures stay open.",
    command: `audit ${PLAZA}-faulty.har`,
    exit: 1,
  },
  {
    why: "Learn those bytes from another capture, and a log of what its clients signed and hashed.",
    command: `profile learn ${PLAZA}-lawful.har --preimages ${PLAZA}-preimages.jsonl --keys ${PLAZA}-keys.yaml --out ${PROFILE}`,
    exit: 0,
  },
  {
    why: "With the profile, the same capture shows a forged envelope that the relay stored.",
    command: `audit ${PLAZA}-faulty.har --profile ${PROFILE} --keys ${PLAZA}-keys.yaml`,
    exit: 1,
  },
  {
    why: "Put the test vectors to a client whose canonical JSON has a common mistake.",
    command: "vectors run --format json -- node --import=tsx scripts/demo-adapter.ts",
    saveAs: RESULT,
    exit: 1,
  },
  {
    why: "The diff shows the first wrong byte, and names the mistake.",
    command: `vectors diff vectors/happiness/canonical-json.json ${RESULT}`,
    exit: 1,
  },
];

const paint = stdoutPaint();
rmSync(OUT, { recursive: true, force: true });

for (const { why, command, saveAs, exit } of STEPS) {
  const typed = `$ npx wireproof ${command}${saveAs ? ` > ${saveAs}` : ""}`;
  console.log(`${paint("cyan", `# ${why}`)}\n${paint("bold", typed)}`);
  const { status } = spawnSync(process.execPath, ["dist/wireproof.js", ...command.split(" ")], {
    stdio: ["inherit", saveAs ? openSync(saveAs, "w") : "inherit", "inherit"],
  });
  if (status !== exit) {
    console.error(`The demo stopped: that command should exit ${exit}, not ${status}.`);
    process.exit(1);
  }
  console.log();
}
console.log(
  `The signed report and the profile are in ${OUT}/. For a capture of your own: npx wireproof audit capture.har`,
);
