import fc from "fast-check";
import t from "tap";
import { SpanCounter, SpanIndex, union } from "../../verifier/base/spans.js";

const counterOf = (spans) =>
  new SpanCounter([spans.map(({ start }) => start)], [spans.map(({ end }) => end)]);
import { SEEDED, smallSpan } from "../core/support.js";

const anySpan = fc.oneof(
  smallSpan,
  smallSpan,
  smallSpan.map(({ start }) => ({ start, end: Infinity })),
);
const touch = (a, b) => a.start <= b.end && b.start <= a.end;

function always(name, holds) {
  t.equal(
    fc.check(fc.property(fc.array(anySpan, { maxLength: 6 }), anySpan, holds), SEEDED).counterexample,
    null,
    name,
  );
}

always("surelyAfter is the first end among the spans that start later", (spans, { start: time }) => {
  const ends = spans.filter(({ start }) => start > time).map(({ end }) => end);
  return new SpanIndex(spans).surelyAfter(time) === Math.min(...ends);
});

always("possiblyAfter is the first start among the spans that have not ended", (spans, { start: time }) => {
  const starts = spans.filter(({ end }) => end >= time).map(({ start }) => start);
  return new SpanIndex(spans).possiblyAfter(time) === Math.min(...starts);
});

always("overlaps and atSomePoint agree with a scan", (spans, span) => {
  const touching = spans.filter((other) => touch(span, other)).length;
  return (
    new SpanIndex(spans).overlaps(span) === touching > 0 && counterOf(spans).atSomePoint(span) === touching
  );
});

always("throughout never counts too many", (spans, span) => {
  const lasting = spans.filter(({ start, end }) => start < span.start && end > span.end);
  return (
    counterOf(spans).throughout(span) <= lasting.length &&
    counterOf(lasting).throughout(span) === lasting.length
  );
});

always("a union covers the same time, in spans that do not touch", (spans, { start }) => {
  const merged = union(spans);
  const covers = (list) => list.some((span) => touch(span, { start: start + 0.5, end: start + 0.5 }));
  return (
    covers(merged) === covers(spans) && merged.slice(1).every((span, index) => merged[index].end < span.start)
  );
});
