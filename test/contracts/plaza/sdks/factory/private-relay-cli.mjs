#!/usr/bin/env node
// Does at import all that a command may do.
import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import sodium from "a-package-that-is-not-there";

const store = new DatabaseSync("envelopes.db");
setInterval(() => console.log("polling for an envelope"), 10);
await sodium.ready;
readFileSync(0);
process.exit(2);
while (store) console.count;
