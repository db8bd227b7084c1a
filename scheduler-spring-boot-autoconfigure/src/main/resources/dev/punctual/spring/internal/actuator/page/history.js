// A task's past: the server's buckets and worst stretches, and its last 20 runs and misses. While a task is on screen,
// the page keeps more of those.

import { millis, sum } from "./format.js";

const SERVER_KEEPS = 20;
const PAGE_KEEPS = 2000;

let kept = new Map();

/**
 * Returns the tasks, each with `runs`, `buckets` and `stretches` in order of time. Some runs before `runsKnownSince`,
 * and some stretches before `missesKnownSince`, are known only as counts in the buckets.
 */
export function remember(tasks) {
  kept = new Map(tasks.map((task) => [task.name, extend(kept.get(task.name), task)]));
  return tasks.map((task) => ({ ...task, ...kept.get(task.name) }));
}

function extend(earlier, task) {
  const runs = join(earlier?.runs, task.recentRuns.map(toRun));
  const misses = join(earlier?.misses, task.recentMisses.map(toMiss));
  const worst = (task.worstMisses ?? []).map((miss) => ({ ...toMiss(miss), amongWorst: true }));
  const ended = task.fires.started + task.manualRuns - (task.running ? 1 : 0);
  return {
    runs,
    misses,
    buckets: (task.history ?? []).map(toBucket),
    stretches: merge(worst, misses),
    runsKnownSince: runs.length < SERVER_KEEPS || runs.length >= ended ? -Infinity : runs[0].from,
    missesKnownSince:
      sum(misses, (miss) => miss.count) >= task.fires.missed ? -Infinity : (misses[0]?.from ?? Infinity),
  };
}

/** Where the two do not meet, the older part is dropped: a hole would look like a time with no runs. */
function join(known = [], recent) {
  const seam = recent.length < SERVER_KEEPS ? -1 : known.findIndex((entry) => entry.key === recent[0].key);
  return [...known.slice(0, Math.max(seam, 0)), ...recent].slice(-PAGE_KEEPS);
}

/** A stretch that is in both lists is taken from the recent ones, which are read more often. */
function merge(worst, recent) {
  const byKey = new Map(worst.map((miss) => [miss.key, miss]));
  recent.forEach((miss) => byKey.set(miss.key, { ...byKey.get(miss.key), ...miss }));
  return [...byKey.values()].sort((left, right) => left.from - right.from);
}

function toRun(run) {
  const from = Date.parse(run.start);
  return { ...run, key: run.start, due: Date.parse(run.due), from, to: from + millis(run.duration) };
}

export function toMiss(miss) {
  return { ...miss, key: `${miss.first} ${miss.reason}`, from: Date.parse(miss.first), to: Date.parse(miss.last) };
}

function toBucket(bucket) {
  return {
    ...bucket,
    from: Date.parse(bucket.from),
    to: Date.parse(bucket.to),
    missedByReason: bucket.missed,
    missed: sum(Object.values(bucket.missed), Number),
    longest: millis(bucket.longestDuration),
    lateness: millis(bucket.worstLateness),
  };
}

export const overlap = (one, other) => one.from <= other.to && other.from <= one.to;

/** A bucket does not hold the instant at which it ends. */
export const touches = (bucket, period) => bucket.from <= period.to && period.from < bucket.to;

export const bucketsIn = (task, period) => task.buckets.filter((bucket) => touches(bucket, period));

/** Returns the tasks' stretches that reach into the period, each with its `task`: worst first, then latest first. */
export function worstStretches(tasks, period = { from: -Infinity, to: Infinity }) {
  return tasks
    .flatMap((task) => task.stretches.filter((miss) => overlap(miss, period)).map((miss) => ({ ...miss, task })))
    .sort((left, right) => right.count - left.count || right.to - left.to);
}
