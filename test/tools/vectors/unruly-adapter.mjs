// Answers checkin-aad rightly, except that it misbehaves as its first argument says: on every vector, or on
// those whose address is its second argument.
import { Buffer } from "node:buffer";
import console from "node:console";
import process from "node:process";
import { createInterface } from "node:readline";

const [habit, onlyAddress] = process.argv.slice(2);

const say = (message) => console.log(JSON.stringify(message));
const aadOf = ({ address, id }) =>
  Buffer.from(`agenthappiness.checkin-envelope:v0\n${address}\n${id}`).toString("hex");

const HABITS = {
  none: (answer) => say(answer),
  crash: () => process.exit(7),
  hang: () => console.error(`hanging as ${process.pid}`),
  flood: () => process.stdout.write("x".repeat(1_000_000)),
  "log-before": (answer) => process.stdout.write(`\x1b[2Jworking\n${JSON.stringify(answer)}\n`),
  "log-after": (answer) => process.stdout.write(`${JSON.stringify(answer)}\ndone\n`),
  "wrong-id": (answer) => say({ ...answer, id: 0 }),
  "no-steps": ({ id }) => say({ id, output: {} }),
  "wrong-byte": ({ id, output }) => say({ id, output: { aad: `${output.aad}0a` } }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, op, input } = JSON.parse(line);
  if (op === "hello") say({ id, output: { name: "unruly", ops: ["checkin-aad"] } });
  else
    HABITS[(onlyAddress ?? input.address) === input.address ? habit : "none"]({
      id,
      output: { aad: aadOf(input) },
    });
}
