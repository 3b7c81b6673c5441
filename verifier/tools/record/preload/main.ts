// Loaded by --require into every process and worker thread of a recorded program.
import { PREIMAGES_VARIABLE } from "../messages.js";
import { collectCandidates } from "./byte-strings.js";
import { tapHttp } from "./http.js";
import { openChannel, send } from "./tap.js";
import { tapUndici } from "./undici.js";

if (openChannel()) {
  tapUndici();
  tapHttp();
  if (process.env[PREIMAGES_VARIABLE]) {
    collectCandidates((source, { buffer, byteOffset, length }) =>
      send({ type: "candidate", source, bytes: Buffer.from(buffer, byteOffset, length).toString("base64") }),
    );
  }
}
