// The period that the timeline and the summary cover: a range back from now, or from the instant in the address.

import { DAY, HOUR, MINUTE, SECOND, shortDuration, span } from "./format.js";

export const RANGES = new Map([
  [MINUTE, "minute"],
  [10 * MINUTE, "10 minutes"],
  [HOUR, "hour"],
  [6 * HOUR, "6 hours"],
  [DAY, "24 hours"],
  [7 * DAY, "7 days"],
  [30 * DAY, "30 days"],
]);
export const WIDEST = 30 * DAY;
const UNITS = { s: SECOND, m: MINUTE, h: HOUR, d: DAY };

/** The range for an address that has none, and the task, or the list, that it was chosen for. */
let settled = null;

/** A `live` period moves with the clock. A `wide` one is drawn from buckets. */
export function periodFor(place, now) {
  const range = rangeIn(place) ?? settled?.range ?? MINUTE;
  const end = Math.max(instantIn(place), now - WIDEST + range);
  const live = !(end < now);
  const to = live ? now : end;
  return { from: to - range, to, range, live, wide: range > 3 * HOUR };
}

/** An address reads the + of an offset as a space. */
const instantIn = ({ to = "" }) => Date.parse(to.trim().replace(/(T[\d:.]+) (\d\d:\d\d)$/, "$1+$2"));

function rangeIn({ range = "" }) {
  const [, amount, unit] = /^(\d+)([smhd])$/.exec(range.trim().toLowerCase()) ?? [];
  return unit && Math.min(Math.max(amount * UNITS[unit], MINUTE), WIDEST);
}

/** Chooses, once for the list or a task, the shortest range that tells its story. Says whether it has just done so. */
export function settleRange(place, tasks, now) {
  if (rangeIn(place) || tasks.length === 0 || (settled && settled.task === place.task)) {
    return false;
  }
  const needed = now - Math.min(lastBadStretch(tasks, now), firstRunToShow(tasks[0], place, now), now);
  settled = { task: place.task, range: [...RANGES.keys()].find((range) => range > needed) ?? WIDEST };
  return true;
}

/** Of the last day's stretches, the latest that lost at least half as much as the worst. */
function lastBadStretch(tasks, now) {
  const stretches = tasks
    .flatMap((task) => [...(task.worstMisses ?? []), ...task.recentMisses])
    .filter((miss) => Date.parse(miss.last) > now - DAY);
  const worst = Math.max(...stretches.map((miss) => miss.count));
  const starts = stretches.filter((miss) => 2 * miss.count >= worst).map((miss) => Date.parse(miss.first));
  return starts.length > 0 ? Math.max(...starts) : now;
}

function firstRunToShow({ recentRuns, nextFires }, place, now) {
  const run = recentRuns.slice(place.task ? -5 : -1)[0];
  return run ? Date.parse(run.start) : now - (2 * (Date.parse(nextFires[0]) - now) || 0);
}

/** Returns the changes to the address that show a stretch or a bucket with some room on either side. */
export function zoomTo({ from, to }) {
  const range = Math.max(Math.ceil((1.6 * (to - from)) / MINUTE), 1) * MINUTE;
  return periodEnding((from + to + range) / 2, range);
}

export function periodEnding(to, range) {
  const end = new Date(Math.round(to / SECOND) * SECOND).toISOString().replace(".000", "");
  return { range: shortDuration(range), to: end };
}

export const rangeWords = (range) => RANGES.get(range) ?? span(range);

export const periodWords = ({ range, live }) => (live ? `in the last ${rangeWords(range)}` : "in the time shown");
