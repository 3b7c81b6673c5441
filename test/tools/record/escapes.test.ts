// Which commands could send requests that `record` does not see.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { escapesOf } from "../../../verifier/tools/record/escapes.js";
import { scratchFolder } from "../../cli/run.js";

const cwd = scratchFolder(t);
const FILES = {
  "bin/curl": "\x7fELF",
  "bin/git": "\x7fELF",
  "bin/find": "\x7fELF",
  "bin/python3": "\x7fELF",
  "bin/jest": "#!/usr/bin/env node\n",
  "bin/flagged": "#!/usr/bin/env -S node --no-warnings\n",
  "bin/tool": "#!/usr/bin/env python3\n",
  "bin/shim": `#!/bin/sh
basedir=$(dirname "$(echo "$0" | sed -e 's,\\\\,/,g')")
case \`uname\` in
  *CYGWIN*|*MINGW*) basedir=\`cygpath -w "$basedir"\`;;
esac
if [ -x "$basedir/node" ]; then
  exec "$basedir/node" "$basedir/../x.js" "$@"
else
  exec node "$basedir/../x.js" "$@" # it's not curl
fi`,
  "sub/run.sh": "#!/bin/bash\nset -eu\nmain() {\n  node a.js\n}\nmain\n",
  test: "#!/bin/sh\ncurl x\n",
  loop: "#!/bin/sh\n./loop; ./loop\n",
};
for (const folder of ["bin", "sub"]) mkdirSync(join(cwd, folder));
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
const escapes = (...words) => escapesOf(words, { cwd, path: join(cwd, "bin") });
const inShell = (script) => escapes("/bin/sh", "-c", script);

t.test("what only starts Node, or cannot use the network, is no escape", async (t) => {
  for (const script of [
    "node a.js curl 'x; curl' \"| curl\" > curl 2>&1",
    "rm -rf out && A=1 jest --ci | tee log; flagged || exit $((1 + 2))",
    'V=$(git -C . rev-parse HEAD) env B="a b" timeout 5 npm test',
    'NODE_OPTIONS="$NODE_OPTIONS --no-warnings" node a.js',
    "node server.js & node client.js; kill %1",
    "for n in 1 2; do (shim \\\n $n); done",
    "cd sub && ./run.sh",
    "command -v curl",
  ])
    t.strictSame(inShell(script), [], script);
  t.strictSame(escapes("bash", "-eo", "pipefail", "sub/run.sh"), []);
  t.strictSame(escapes("absent"), [], "a program that cannot start");
});

t.test("another program is named, wherever it stands, and never its arguments", async (t) => {
  t.strictSame(escapes("curl", "-u", "me:secret"), ["the program curl"]);
  t.strictSame(escapes("tool"), ["the program python3"]);
  t.strictSame(escapes("git", "fetch"), ["the program git"]);
  t.strictSame(inShell("find . -exec curl {} +"), ["the program find"]);
  for (const script of [
    "node a.js && curl x",
    "node a.js\ncurl x",
    'echo "a $(echo $(curl x))"',
    "echo `curl x`",
    "if true; then A=1 exec 'cu'rl x; fi",
    "case a in b) true;; a|c) curl x;; esac",
    "f() { curl x; }; f",
    "trap 'curl x' EXIT",
    "sh -ec 'curl x'",
    "cat <(curl x)",
    "2>/dev/null curl x",
    "./test",
    ". ./test",
  ])
    t.strictSame(inShell(script), ["the program curl"], script);
});

t.test("what drops the preload, or cannot be followed, is an escape", async (t) => {
  for (const [script, part] of [
    ["NODE_OPTIONS=--no-warnings node a.js", /replaces NODE_OPTIONS/],
    ["export NODE_OPTIONS=; node a.js", /replaces NODE_OPTIONS/],
    ["unset WIREPROOF_RECORDER; node a.js", /replaces NODE_OPTIONS/],
    ["env -i node a.js", /replaces NODE_OPTIONS/],
    ["node a.js &", /background/],
    ["echo x > /dev/tcp/127.0.0.1/1", /socket/],
    ['"$CLIENT" x', /could not be followed/],
    ["echo curl x | sh", /could not be followed/],
    ["cat <<E\n'\nE\ncurl x\n'", /could not be followed/],
    ["echo 'open", /could not be followed/],
    ["./loop", /could not be followed/],
  ])
    t.match(inShell(script).join(), part, script);
});
