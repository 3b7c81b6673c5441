// Some loggers stop at a depth or a size and close what is open, so that members vanish without a mark.
import { withoutStrings } from "../base/json-text.js";

/** Bodies that were pruned to fit a limit crowd just below it. */
const NEAR_A_LIMIT = 0.9;

/** How deep and how long the bodies of one recording get. */
export class Reach {
  /** How deep there is a `{}`, and how deep any other object or list. */
  private hollowDepth = 0;
  private filledDepth = 0;
  /** The three greatest lengths, longest first. */
  private lengths = [0, 0, 0];
  /** The longest body. Its depth is measured only once there is a `{}` to compare it with. */
  private unmeasured = "";

  get looksPruned(): boolean {
    const [first = 0, , third = 0] = this.lengths;
    const limit = 2 ** Math.ceil(Math.log2(first));
    return this.hollowDepth > this.filledDepth || third > limit * NEAR_A_LIMIT;
  }

  take(text: string): void {
    const { lengths } = this;
    if (text.length > lengths[0]!) this.unmeasured = text;
    if (text.length > lengths[2]! && !lengths.includes(text.length))
      this.lengths = [...lengths, text.length].sort((a, b) => b - a).slice(0, 3);
    if (this.hollowDepth <= this.filledDepth && !text.includes("{}")) return;
    for (const each of [this.unmeasured, text]) this.measure(each);
    this.unmeasured = "";
  }

  private measure(text: string): void {
    let depth = 0;
    for (const [token] of withoutStrings(text).matchAll(/\{\}|[[\]{}]/g)) {
      if (token === "{" || token === "[") this.filledDepth = Math.max(this.filledDepth, ++depth);
      else if (token !== "{}") depth--;
      // A whole body of `{}` is another habit's sign.
      else if (depth > 0) this.hollowDepth = Math.max(this.hollowDepth, depth + 1);
    }
  }
}
