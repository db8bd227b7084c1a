// A task's durations over the period: a dot for each run that is kept, and a bar for the longest of each bucket.

import { ticks } from "./axis.js";
import { byId, setText, svg } from "./dom.js";
import { between, clock, span } from "./format.js";
import { bucketsIn, overlap } from "./history.js";
import { periodWords } from "./period.js";

const LEFT = 76;
const TOP = 12;
const BOTTOM = 128;

const chart = byId("durations");

export function drawDurations(task, period, now) {
  const runs = task.runs.filter((run) => overlap(run, period));
  const isOnlyInBuckets = (bucket) => bucket.longest > 0 && Math.max(bucket.from, period.from) < task.runsKnownSince;
  const buckets = bucketsIn(task, period).filter(isOnlyInBuckets);
  const longest = Math.max(...runs.map((run) => run.to - run.from), ...buckets.map((bucket) => bucket.longest));
  const isEmpty = runs.length + buckets.length === 0;
  const key = buckets.length > 0 ? "A dot is a run, and a bar the longest run of its time." : "A dot is a run.";
  setText(byId("durations-note"), isEmpty ? `No run ended ${periodWords(period)}.` : key);
  chart.toggleAttribute("hidden", isEmpty);
  if (isEmpty) {
    return;
  }
  const { width } = chart.getBoundingClientRect();
  const scale = (width - LEFT - 6) / period.range;
  const x = (time) => LEFT + (Math.min(Math.max(time, period.from), period.to) - period.from) * scale;
  const y = (length) => BOTTOM - (length / Math.max(longest, 1)) * (BOTTOM - TOP);
  const level = (length) => [
    svg("path", { d: `M${LEFT} ${y(length)}H${width}` }),
    svg("text", { x: LEFT - 8, y: y(length) + 4, "text-anchor": "end" }, length === 0 ? "0" : span(length)),
  ];
  const tick = ({ time, text }) => svg("text", { x: x(time), y: BOTTOM + 18, "text-anchor": "middle" }, text);
  const bar = ({ from, to, longest: length }) => {
    const box = { x: x(from), y: y(length), width: Math.max(x(to) - x(from) - 1, 1), height: BOTTOM - y(length) };
    return svg("rect", box, svg("title", {}, `${span(length)} at most, ${between(from, to, now)}`));
  };
  const dot = ({ from, to, outcome }) => {
    const circle = { class: `${outcome}-run`, cx: x(from), cy: y(to - from), r: 3.5 };
    return svg("circle", circle, svg("title", {}, `${span(to - from)} at ${clock(from, now)}`));
  };
  chart.ariaLabel = `Durations, up to ${span(longest)}`;
  chart.replaceChildren(
    ...(longest < 2 ? [0] : [0, longest / 2, longest]).flatMap(level),
    ...ticks(period.from, period.to, scale)
      .filter(({ time }) => time > period.from && x(time) < width - 26)
      .map(tick),
    ...buckets.map(bar),
    ...runs.map(dot),
  );
}
