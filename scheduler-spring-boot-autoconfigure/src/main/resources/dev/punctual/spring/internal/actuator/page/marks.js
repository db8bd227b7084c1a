// What a lane shows, and which marks are to blame for which. No pixels here.

import { millis } from "./format.js";
import { bucketsIn, overlap, toMiss, touches } from "./history.js";
import { isPaused, shareThreads } from "./task.js";

export const NOTICEABLE_WAIT = 100;

/** Returns a task's marks in order of time. Each has a `kind`, `from` and `to`; one that goes on ends at infinity. */
export function marksOf(task, forecast, period, now) {
  // Where every run is known and no fire was lost, the runs say more than their buckets, at any range.
  const hasLosses = bucketsIn(task, period).some(({ missed, skipped }) => missed + skipped > 0);
  const wide = period.wide && !task.keyed && (hasLosses || task.runsKnownSince > period.from);
  return [...withStreaks(buckets(task, period, wide)), ...past(task, wide), ...future(task, forecast, now)]
    .map((mark) => ({ ...mark, task }))
    .sort((left, right) => left.from - right.from);
}

/** In a narrow period a bucket only stands in for runs and misses that are no longer kept, and is drawn `until` those. */
function buckets(task, period, wide) {
  const until = (bucket) =>
    wide ? Infinity : Math.max(task.runsKnownSince, bucket.missed > 0 ? task.missesKnownSince : -Infinity);
  return bucketsIn(task, period)
    .filter((bucket) => until(bucket) > Math.max(bucket.from, period.from))
    .filter((bucket) => ["started", "manualRuns", "failed", "missed", "skipped", "longest"].some((key) => bucket[key]))
    .map((bucket) => ({
      ...bucket,
      kind: "bucket",
      wide,
      until: Math.min(until(bucket), bucket.to),
      stretches: task.stretches.filter((miss) => touches(bucket, miss)).sort((left, right) => right.count - left.count),
    }));
}

/** Neighbouring buckets with losses share one label. The first of them gets their `streak`, which has the sums. */
function withStreaks(marks) {
  let streak = null;
  return marks.map((bucket) => {
    const { from, to, missed, failed, stretches } = bucket;
    if (missed + failed === 0) {
      return bucket;
    }
    if (bucket.wide && streak?.to === from) {
      const all = [...streak.stretches, ...stretches].sort((left, right) => right.count - left.count);
      Object.assign(streak, { to, missed: streak.missed + missed, failed: streak.failed + failed, stretches: all });
      return bucket;
    }
    streak = { from, to, missed, failed, stretches };
    return { ...bucket, streak };
  });
}

function past(task, wide) {
  const runs = wide ? [] : task.runs.map((run) => ({ ...run, kind: "run" }));
  if (task.running) {
    const { due, start } = task.running;
    const times = { due: Date.parse(due), from: Date.parse(start), to: Infinity };
    runs.push({ ...task.running, ...times, kind: "run", outcome: "running" });
  }
  const waits = runs
    .filter((run) => !run.manual && run.from - run.due >= NOTICEABLE_WAIT)
    .map((run) => ({ kind: "wait", from: run.due, to: run.from }));
  if (task.waitingSince) {
    waits.push({ kind: "wait", from: Date.parse(task.waitingSince), to: Infinity });
  }
  const misses = task.stretches.map((miss) => ({
    ...miss,
    kind: "miss",
    wait: waits.find((wait) => overlap(wait, miss)),
  }));
  return [...waits, ...runs, ...(wide ? [] : misses)];
}

function future(task, forecast, now) {
  const predicted = (forecast?.misses ?? [])
    .map((miss) => ({ ...toMiss(miss), kind: "predicted" }))
    .filter((miss) => miss.to > now);
  const expected = forecast?.duration ? millis(forecast.duration) : 0;
  const fires = task.nextFires
    .map(Date.parse)
    .filter((time) => !predicted.some((miss) => miss.from <= time && time <= miss.to))
    .map((time) => ({ kind: "fire", from: time, skipped: isSkipped(task, time) }))
    .map((fire) => ({ ...fire, to: fire.from + (fire.skipped ? 0 : expected) }));
  const start = Date.parse(task.running?.start);
  const restOfRun = start + expected > now ? [{ kind: "fire", begun: true, from: start, to: start + expected }] : [];
  return [...restOfRun, ...fires, ...predicted];
}

const isSkipped = (task, time) => isPaused(task) && !(time >= Date.parse(task.paused?.until));

/** Says whether a run, past or coming, or a bucket of runs, is to blame for a mark. */
export function causes(suspect, victim) {
  if (!(victim.kind === "predicted" ? ["fire"] : ["run", "bucket"]).includes(suspect.kind)) {
    return false;
  }
  if (victim.kind === "bucket") {
    return victim.stretches.some((miss) => isBlamed(suspect, miss, victim.task));
  }
  if (victim.kind === "wait") {
    return suspect.kind === "run" && overlap(suspect, victim) && suspect.from < victim.to && heldUp(suspect, victim);
  }
  return Boolean(victim.reason) && isBlamed(suspect, victim, victim.task);
}

/** The server names those who held threads while the task waited, which begins before the first fire is lost. */
function isBlamed(suspect, miss, task) {
  const isNamed = miss.reason === "overrun" ? suspect.task === task : miss.blockedBy.includes(suspect.task.name);
  const isThen =
    suspect.kind === "bucket"
      ? touches({ from: suspect.from, to: suspect.until }, miss)
      : overlap(suspect, miss) || (miss.wait && suspect.from < miss.wait.to && miss.wait.from < suspect.to);
  return isNamed && Boolean(isThen);
}

/** Of a wait that cost no fire the server keeps no blame. Then it lies with the runs on the same threads. */
function heldUp(run, wait) {
  const { task } = wait;
  const misses = task.stretches.filter((miss) => overlap(miss, wait));
  if (misses.length > 0) {
    return misses.some((miss) => isBlamed(run, { ...miss, wait }, task));
  }
  if (wait.to === Infinity) {
    return task.blockedBy.includes(run.task.name);
  }
  return run.task === task || (!run.replica && shareThreads(run.task, task));
}
