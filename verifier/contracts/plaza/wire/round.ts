import { pathOf, type Member } from "../../../core/reading/members.js";

const ROUND_NAME = /^(current_?)?round(_?(no|number))?$/i;
/** A channel or a message may keep the round in which it was made. */
const PAST = /channel|message|envelope|receipt|last|previous|history|\/\d+\//i;

/** The connection's current round, when a status reply leaves no doubt of it. */
export function currentRoundIn(members: readonly Member[]): number | undefined {
  const all = members.filter(({ name, value }) => typeof value === "number" && ROUND_NAME.test(name));
  const current = all.filter(({ name }) => /^current/i.test(name));
  const candidates = current.length > 0 ? current : all.filter((each) => !PAST.test(pathOf(each)));
  const [round, ...others] = new Set(candidates.map(({ value }) => value as number));
  return others.length === 0 ? round : undefined;
}
