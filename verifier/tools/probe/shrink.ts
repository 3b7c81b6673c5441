// Cuts a sequence down to what its finding needs, by delta debugging.
import type { Move, Step } from "../../contracts/common/probe.js";
import { isBurst } from "./replay.js";

type Moves = readonly Move[];

/** Plays these in place of the last that it took, and takes them if the finding shows again. */
type Takes = (moves: Moves) => Promise<boolean>;

/** Halves first, and single moves last. Later moves go first, since a finding seldom needs what follows it. */
async function dropMoves(moves: Moves, takes: Takes): Promise<Moves> {
  for (let size = moves.length >> 1; size > 0; size >>= 1) {
    for (let end = moves.length; end > 0; end -= size) {
      const rest = moves.filter((_, index) => index >= end || index < end - size);
      if (rest.length > 0 && (await takes(rest))) moves = rest;
    }
  }
  return moves;
}

/** The fewest repeats, by bisection. Most steps need only one, so that is tried first. */
async function lowerTimes(moves: Moves, takes: Takes): Promise<Moves> {
  for (const [index, move] of moves.entries()) {
    if (isBurst(move)) continue;
    const { times = 1, ...once } = move;
    for (let [tooFew, enough, count] = [0, times, 1]; count > tooFew && count < enough;) {
      const fewer = moves.with(index, count > 1 ? { ...move, times: count } : (once as Step));
      if (await takes(fewer)) [moves, enough] = [fewer, count];
      else tooFew = count;
      count = (tooFew + enough) >> 1;
    }
  }
  return moves;
}

/** A burst that is no race becomes plain steps. One that is stays whole, so that it wins as often as it did. */
async function undoBursts(moves: Moves, takes: Takes): Promise<Moves> {
  for (let index = moves.length - 1; index >= 0; index--) {
    const move = moves[index] as Move;
    const inTurn = isBurst(move) && moves.toSpliced(index, 1, ...move);
    if (inTurn && (await takes(inTurn))) moves = inTurn;
  }
  return moves;
}

export async function shrink(moves: Moves, takes: Takes): Promise<void> {
  const refused = new Set<string>();
  async function takesOnce(fewer: Moves): Promise<boolean> {
    const text = JSON.stringify(fewer);
    if (!refused.has(text) && (await takes(fewer))) return true;
    refused.add(text);
    return false;
  }
  for (const pass of [lowerTimes, dropMoves, undoBursts, lowerTimes, dropMoves])
    moves = await pass(moves, takesOnce);
}
