import { inert } from "../base/inert.js";
import { OWNER_ONLY, writeTogether } from "../formats/files/output.js";
import { reserve, type Overwrite } from "../formats/files/reserve.js";
import { generateSigningKey } from "../report/signing/index.js";

export async function run({ out, overwrite }: Overwrite & { out: string }): Promise<void> {
  const publicPath = `${out.replace(/\.pem$/i, "")}.pub.pem`;
  const [secret, shared] = await reserve([{ path: out }, { path: publicPath }], { inputs: [], overwrite });
  const { privateKey, publicKey } = generateSigningKey();

  writeTogether([
    { ...secret, text: privateKey, mode: OWNER_ONLY },
    { ...shared, text: publicKey },
  ]);
  process.stdout.write(
    `Wrote ${inert(out)}: keep it private, and give it to audit --sign.\n` +
      `Wrote ${inert(publicPath)}: hand it out, for verify --key.\n`,
  );
}
