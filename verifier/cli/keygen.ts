import { OWNER_ONLY, remove, writeNew } from "../files/output.js";
import { inert } from "../report/inert.js";
import { generateSigningKey } from "../report/signing/index.js";

export function run({ out }: { out: string }): void {
  const publicPath = `${out.replace(/\.pem$/i, "")}.pub.pem`;
  const { privateKey, publicKey } = generateSigningKey();

  writeNew(out, privateKey, OWNER_ONLY);
  try {
    writeNew(publicPath, publicKey, 0o644);
  } catch (error) {
    // The new key must not lie beside another pair's public half.
    remove(out);
    throw error;
  }
  process.stdout.write(
    `Wrote ${inert(out)}: keep it private, and give it to audit --sign.\n` +
      `Wrote ${inert(publicPath)}: hand it out, for verify --key.\n`,
  );
}
