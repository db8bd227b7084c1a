// What a lane shows, and what each mark says when it is pointed at. No pixels here.

import { cause, clock, count, millis, OUTCOMES, span } from "./format.js";
import { toMiss } from "./history.js";

const NOTICEABLE_WAIT = 100;

/** Returns a task's marks in order of time. Each has a `kind`, `from` and `to`; one that goes on ends at infinity. */
export function marksOf(task, forecast, now) {
  return [...past(task), ...future(task, forecast, now)]
    .map((mark) => ({ ...mark, task }))
    .sort((left, right) => left.from - right.from);
}

function past(task) {
  const runs = task.runs.map((run) => ({ ...run, kind: "run" }));
  if (task.running) {
    const { due, start } = task.running;
    runs.push({
      ...task.running,
      kind: "run",
      outcome: "running",
      due: Date.parse(due),
      from: Date.parse(start),
      to: Infinity,
    });
  }
  const waits = runs
    .filter((run) => run.from - run.due >= NOTICEABLE_WAIT)
    .map((run) => ({ kind: "wait", from: run.due, to: run.from }));
  if (task.waitingSince) {
    waits.push({ kind: "wait", from: Date.parse(task.waitingSince), to: Infinity });
  }
  return [...waits, ...runs, ...task.misses.map((miss) => ({ ...miss, kind: "miss" }))];
}

function future(task, forecast, now) {
  const predicted = (forecast?.misses ?? [])
    .map((miss) => ({ ...toMiss(miss), kind: "predicted" }))
    .filter((miss) => miss.to > now);
  const expected = forecast?.duration ? millis(forecast.duration) : 0;
  const fires = task.nextFires
    .map(Date.parse)
    .filter((time) => !predicted.some((miss) => miss.from <= time && time <= miss.to))
    .map((time) => ({ kind: "fire", from: time, to: time + (task.state === "paused" ? 0 : expected) }));
  const start = Date.parse(task.running?.start);
  const restOfRun = start + expected > now ? [{ kind: "fire", begun: true, from: start, to: start + expected }] : [];
  return [...restOfRun, ...fires, ...predicted];
}

/** Says whether a run, past or coming, is one that a miss or a wait is to be blamed on. */
export function causes(run, victim) {
  const isAhead = (mark) => mark.kind === "fire" || mark.kind === "predicted";
  if (
    !["run", "fire"].includes(run.kind) ||
    isAhead(run) !== isAhead(victim) ||
    run.from > victim.to ||
    run.to < victim.from
  ) {
    return false;
  }
  if (victim.kind === "wait") {
    return run.kind === "run" && run.from < victim.to && run.task !== victim.task && !run.replica;
  }
  return victim.reason === "overrun" ? run.task === victim.task : (victim.blockedBy ?? []).includes(run.task.name);
}

/** Returns a title and further lines. */
export function describe(mark, now) {
  return { run: describeRun, wait: describeWait, miss: describeMiss, predicted: describeMiss, fire: describeFire }
    [mark.kind](mark, now)
    .filter(Boolean);
}

function describeRun(run, now) {
  const error = run.task.lastError;
  const errorIsItsOwn = error && run.outcome !== "success" && within(Date.parse(error.time), run);
  const attempts = run.attempts ?? run.attempt;
  return [
    run.outcome === "running"
      ? `Running for ${span(now - run.from)}`
      : `${OUTCOMES[run.outcome]} after ${span(run.to - run.from)}`,
    `Started at ${clock(run.from, now)}, ${run.manual ? "on request" : `${span(run.from - run.due)} after it was due`}`,
    attempts > 1 && count(attempts, "attempt"),
    run.replica && `On replica ${run.replica}`,
    errorIsItsOwn && `${error.type}: ${error.message ?? ""}`,
  ];
}

/** Durations and instants come from two clocks, so they agree only roughly. */
const within = (time, run) => run.from <= time && time <= run.to + NOTICEABLE_WAIT;

function describeWait(wait, now) {
  const length = span(Math.min(wait.to, now) - wait.from);
  return [wait.to === Infinity ? `Waiting for ${length}` : `Waited ${length}`, `Due at ${clock(wait.from, now)}`];
}

function describeMiss(miss, now) {
  const why = cause(miss);
  return [
    `${count(miss.count, "fire")} ${miss.kind === "miss" ? "missed" : "would be missed"}: ${miss.reason}`,
    miss.kind === "miss" ? `Because ${why}` : `In the forecast, ${why}`,
    miss.count > 1 ? `${clock(miss.from, now)} to ${clock(miss.to, now)}` : clock(miss.from, now),
  ];
}

function describeFire(fire, now) {
  return [
    `${fire.begun ? "Started" : "Due"} at ${clock(fire.from, now)}`,
    fire.task.state === "paused" && "The task is paused, so this fire will be skipped",
    fire.to > fire.from && `Expected to take ${span(fire.to - fire.from)}`,
  ];
}
