// What can be checked of the manual without running anything. interop/docs.test.ts runs its commands.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import GithubSlugger from "github-slugger";
import t from "tap";
import { commandsOf, renderCommands } from "../scripts/commands.js";
import { createProgram } from "../verifier/cli/program.js";

const read = (path) => readFileSync(path, "utf8");
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const FOLDERS = [
  "docs",
  "verifier",
  "plugins",
  "fixtures",
  "scripts",
  "reports",
  "policies",
  "maps",
  "vectors",
  "examples",
];
const FILES = [...readdirSync("."), ...FOLDERS.flatMap(filesIn)];
const PAGES = FILES.filter((path) => path.endsWith(".md"));
const withoutBlocks = (page) => read(page).replace(/```[^]*?```/g, "");

function anchorsOf(page) {
  const slugger = new GithubSlugger();
  return [...withoutBlocks(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => slugger.slug(heading));
}

function resolves(path, anchor) {
  return existsSync(path) && (!anchor || !path.endsWith(".md") || anchorsOf(path).includes(anchor));
}

t.test("the reference of the commands is current", async (t) => {
  t.ok(read("docs/commands.md") === renderCommands(), "if not, run `npm run commands`");
});

t.test("every link and anchor resolves", async (t) => {
  const links = PAGES.flatMap((page) =>
    [
      ...withoutBlocks(page)
        .replace(/`.*?`/g, "")
        .matchAll(/\]\(([^)#:]*)(?:#([^)]*))?\)/g),
    ].map(([, path, anchor]) => ({ page, path: path ? join(dirname(page), path) : page, anchor })),
  );
  t.ok(links.some(({ anchor }) => anchor === "premises"));
  t.strictSame(
    links.filter(({ path, anchor }) => !resolves(path, anchor)),
    [],
  );
});

t.test("every page that the code names exists, and the README leads to every page", async (t) => {
  const mentions = FILES.filter((path) => /\.(ts|py|yaml|conf|schema\.json)$/.test(path)).flatMap((file) =>
    [...read(file).matchAll(/(?<![\w/])(docs\/[\w-]+\.md)(?:#([\w-]+))?/g)].map(([, path, anchor]) => ({
      file,
      path,
      anchor,
    })),
  );
  t.ok(mentions.length > 0);
  t.strictSame(
    mentions.filter(({ path, anchor }) => !resolves(path, anchor)),
    [],
  );
  const readme = read("README.md");
  t.strictSame(
    filesIn("docs").filter((path) => !readme.includes(`(${path.replace("\\", "/")}`)),
    [],
  );
});

t.test("every command that a page shows has the flags that it is given", async (t) => {
  const commands = commandsOf(createProgram());
  const wrong = PAGES.flatMap((page) =>
    [...read(page).matchAll(/(?:^|`|npx )wireproof ([a-z][^`\n#|]*)/gm)].flatMap(([, line]) => {
      const [, command] = commands.find(([name]) => `${line} `.startsWith(`${name} `)) ?? [];
      const flags = line.split(" -- ")[0].match(/(?<= )--[a-z-]+/g) ?? [];
      const isKnown = (flag) => flag === "--help" || command?.options.some(({ long }) => long === flag);
      // Prose that starts with the product's name is no command.
      return command && !flags.every(isKnown) ? `${page}: ${line}` : [];
    }),
  );
  t.strictSame(wrong, []);
});
