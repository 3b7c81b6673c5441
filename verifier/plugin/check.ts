// Plug-ins are mostly written without types, so what the engine relies on is checked before it runs.
import { suggestion } from "../base/schema-problem.js";
import { PARTIES, SEVERITIES } from "../core/clause.js";
import { INTERFACE_VERSION, type Plugin } from "../core/definition.js";

type Loose = Readonly<Record<string, unknown>>;
/** What a member must be: in words, and as a test. */
type Demand = readonly [what: string, fits: (value: unknown) => boolean];
type Form = Readonly<Record<string, Demand>>;

const PLUGIN_NAME = /^[a-z][a-z0-9-]{0,23}$/;

const isText = (value: unknown): value is string => typeof value === "string" && value.trim() !== "";
const hasMembers = (value: unknown): value is Loose => typeof value === "object" && value !== null;
const isParty = (value: unknown): boolean => value === "client" || value === "server";
// A pattern with one of these flags remembers where it last matched.
const isPattern = (value: unknown): boolean => value instanceof RegExp && !/[gy]/.test(value.flags);

function listOf(what: string, fits: (item: unknown) => boolean, least = 0): Demand {
  return [what, (value) => Array.isArray(value) && value.length >= least && value.every(fits)];
}

function oneOf(...choices: readonly unknown[]): Demand {
  return [`one of ${choices.join(", ")}`, (value) => choices.includes(value)];
}

function byParty([what, fits]: Demand): Demand {
  const fitsEach = (value: Loose): boolean =>
    Object.entries(value).every(([party, each]) => isParty(party) && fits(each));
  return [
    `${what}, or { client, server } with that for each`,
    (value) => (hasMembers(value) ? fitsEach(value) : fits(value)),
  ];
}

/** `names` has a space between each two. */
function each(demand: Demand, names: string): Form {
  return Object.fromEntries(names.split(" ").map((name) => [name, demand]));
}

const TEXT: Demand = ["text", isText];
const TEXTS = listOf("a list of texts", isText);
const OBJECT: Demand = ["an object", hasMembers];
const FUNCTION: Demand = ["a function", (value) => typeof value === "function"];
const FLAG: Demand = ["true or false", (value) => typeof value === "boolean"];
const PATTERNS = listOf("a list of patterns, without the flags g and y", isPattern);
const PAIRS = listOf(
  "a list of [name, value] patterns, without the flags g and y",
  (pair) => Array.isArray(pair) && pair.length === 2 && pair.every(isPattern),
);
const NEED = oneOf("exchange", "history", "keys", "profile", "complete", "file");

const CONTRACT: Form = {
  name: ["up to 24 lower-case letters, digits and hyphens", (name) => isText(name) && PLUGIN_NAME.test(name)],
  title: TEXT,
  clauses: listOf("a list of one clause or more", hasMembers, 1),
  recognise: FUNCTION,
  decode: FUNCTION,
  origins: listOf("a list of URLs", (url) => isText(url) && /^https?:/i.test(url) && URL.canParse(url)),
  sha256: TEXT,
  ...each(
    FUNCTION,
    "prefixOf pathsNamedIn identify settings originsIn ambiguitiesIn start finish secondLook needsSecondLook",
  ),
  ...each(FUNCTION, "callersIn judgeHistory outline isPublic signedHeaders inspector"),
  ...each(OBJECT, "allowList keys documents parts agents"),
};

/** All of their members are required. */
const HOOKS: Readonly<Record<string, Form>> = {
  keys: { members: TEXTS, unusedNote: TEXT, ...each(FUNCTION, "read secretsIn areUnused") },
  documents: { kinds: TEXTS, ...each(FUNCTION, "kindOf decode") },
  parts: each(FUNCTION, "shardOf tiesOf likenessOf"),
  agents: { scope: OBJECT, ...each(FUNCTION, "statementsOn idsIn") },
};

/** The other lists hold for all traffic, and a plug-in may not loosen that. */
const ALLOW_LIST: Form = {
  ...each(PATTERNS, "headers secretMembers documents"),
  ...each(PAIRS, "parameters members replyMembers"),
};

const CLAUSE: Form = {
  id: TEXT,
  summary: TEXT,
  sources: listOf("a list that names one place or more in the contract's text", isText, 1),
};

const CHECKED: Form = {
  ...CLAUSE,
  rules: listOf(
    'a list of one rule or more, each made by a Scope for the "client" or the "server"',
    (rule) =>
      hasMembers(rule) && isParty(rule.party) && hasMembers(rule.scope) && typeof rule.run === "function",
    1,
  ),
  needs: listOf(`a list, each item ${NEED[0]}`, NEED[1]),
  basis: oneOf("stated", "inferred", "advisory", "drift"),
  severity: byParty(oneOf(...SEVERITIES)),
  remedy: byParty(TEXT),
  readings: TEXTS,
  verifiesSignatures: FLAG,
  discloses: FLAG,
};

const UNOBSERVABLE: Form = { ...CLAUSE, party: oneOf(...PARTIES), unobservable: TEXT };

/** A misspelt member would go unread, and its rules unrun. */
function* flawsIn(label: string, value: Loose, form: Form, required: readonly string[]): Generator<string> {
  for (const name of Object.keys(value)) {
    if (!Object.hasOwn(form, name))
      yield `${label} has an unknown member, ${name}; ${suggestion(name, Object.keys(form))}`;
  }
  for (const [name, [what, fits]] of Object.entries(form)) {
    if (value[name] === undefined ? required.includes(name) : !fits(value[name]))
      yield `${label} needs ${name} to be ${what}`;
  }
}

function* flawsOf(exported: unknown): Generator<string> {
  if (!hasMembers(exported) || exported.interfaceVersion === undefined)
    return yield "its default export must be the result of defineContract";
  const { interfaceVersion, ...definition } = exported;
  if (interfaceVersion !== INTERFACE_VERSION)
    return yield `it was made for version ${interfaceVersion} of wireproof/contract, and this is version ${INTERFACE_VERSION}`;
  yield* flawsIn("the contract", definition, CONTRACT, ["name", "clauses", "recognise", "decode"]);

  const { name, clauses, allowList = {} } = exported as unknown as Plugin;
  yield* flawsIn("its allowList", allowList, ALLOW_LIST, []);
  for (const [hook, form] of Object.entries(HOOKS))
    if (exported[hook]) yield* flawsIn(`its ${hook}`, exported[hook] as Loose, form, Object.keys(form));
  const ids = new Set<string>();
  for (const [index, clause] of clauses.entries()) {
    const label = `clause ${isText(clause.id) ? clause.id : index + 1}`;
    const form = "unobservable" in clause ? UNOBSERVABLE : CHECKED;
    yield* flawsIn(label, { ...clause }, form, [...Object.keys(UNOBSERVABLE), "rules"]);
    if (!new RegExp(`^${name}(\\.[a-z0-9-]+)+$`).test(clause.id) || clause.id.length > 100)
      yield `${label} needs an id such as ${name}.topic.name, in lower case`;
    if (ids.has(clause.id)) yield `${label} is listed twice`;
    ids.add(clause.id);
  }
}

/** The first thing that is wrong with a plug-in's default export. */
export function firstFlawOf(exported: unknown): string | undefined {
  const [flaw] = flawsOf(exported);
  return flaw;
}
