import t from "tap";
import { seededRandom } from "../../../fixtures/random.js";
import { findNoncePattern } from "../../../verifier/contracts/happiness/wire/nonce-pattern.js";

const ID = "01M4YTWTHYA6SCH3BTXMPBHEKB";
const random = seededRandom("nonces");
const patternIn = (count, make) =>
  findNoncePattern(
    Array.from({ length: count }, (_, index) => ({
      id: ID,
      nonce: Buffer.from(make(index)).toString("base64url"),
    })),
  );
const bytesOf = (number) => Buffer.from(BigInt.asUintN(96, number).toString(16).padStart(24, "0"), "hex");
const start = BigInt(`0x${random(12).toString("hex")}`);
const prefix = random(4);

const PATTERNS = {
  "a counter from 0": [1, (index) => bytesOf(BigInt(index))],
  "one byte throughout": [1, () => Buffer.alloc(12, 7)],
  "rising bytes": [1, () => Array.from({ length: 12 }, (_, index) => 40 + index)],
  "the end of the id": [1, () => ID.slice(-12)],
  "a counter from a random start": [2, (index) => bytesOf(start + BigInt(index))],
  "a counter in the first bytes": [2, (index) => bytesOf(start + BigInt(index)).reverse()],
  "a counter with a long stride": [
    3,
    (index) => bytesOf(start + BigInt(index) * 0x9e3779b97f4a7c15f39cc061n),
  ],
  "a counter after random ones": [40, (index) => (index < 38 ? random(12) : bytesOf(start + BigInt(index)))],
  "a time before random bytes": [
    6,
    (index) => bytesOf(BigInt(1.79e12 + index * 9000) << 48n).fill(random(6), 6),
  ],
  "a fixed prefix": [7, () => random(12).fill(prefix, 0, 4)],
  "hex digits as text": [8, () => random(6).toString("hex")],
  "base64 as text": [14, () => random(9).toString("base64")],
  "one bit that is never set": [
    64,
    () => random(12).map((byte, index) => (index === 5 ? byte & 0x7f : byte)),
  ],
};

for (const [name, [count, make]] of Object.entries(PATTERNS))
  t.ok(patternIn(count, make), `${name} shows within ${count}`);

t.equal(
  patternIn(50_000, () => random(12)),
  undefined,
  "random nonces show none",
);
t.equal(
  patternIn(2, () => random(12).fill(prefix, 0, 4)),
  undefined,
  "two that share four bytes may be chance",
);
t.equal(
  patternIn(1, () => random(12).fill(0, 0, 7)),
  undefined,
  "seven zeros may be chance",
);
