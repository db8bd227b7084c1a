// What each mark says when it is pointed at.

import { between, cause, clock, count, number, OUTCOMES, span } from "./format.js";
import { NOTICEABLE_WAIT } from "./marks.js";
import { askerWords, progressWords } from "./task.js";

/** Returns a title and further lines. */
export function describe(mark, now) {
  const describers = {
    run: describeRun,
    wait: describeWait,
    miss: describeMiss,
    predicted: describeMiss,
    fire: describeFire,
    bucket: describeBucket,
  };
  return describers[mark.kind](mark, now).filter(Boolean);
}

/** The counts of a bucket, or of several, leaving out those that are zero. */
export function countWords({ started, manualRuns, failed, missed, skipped }) {
  const others = Object.entries({ manual: manualRuns, failed, missed, skipped }).filter(([, amount]) => amount > 0);
  return [`${number(started)} started`, ...others.map(([word, amount]) => `${number(amount)} ${word}`)].join(", ");
}

function describeBucket(bucket, now) {
  const reasons = Object.entries(bucket.missedByReason).filter(([, amount]) => amount > 0);
  const [worst] = bucket.stretches;
  return [
    countWords(bucket),
    between(bucket.from, bucket.to, now),
    reasons.length > 0 && `Missed: ${reasons.map(([reason, amount]) => `${number(amount)} ${reason}`).join(", ")}`,
    worst && `At ${clock(worst.from, now)}, ${cause({ ...worst, task: bucket.task })}`,
    bucket.longest > 0 && `Longest run ${span(bucket.longest)}`,
    bucket.lateness >= NOTICEABLE_WAIT && `Longest wait ${span(bucket.lateness)}`,
  ];
}

function describeRun(run, now) {
  const { error, manual, by } = run;
  const attempts = run.attempts ?? run.attempt;
  return [
    run.outcome === "running"
      ? `Running for ${span(now - run.from)}`
      : `${OUTCOMES[run.outcome]} after ${span(run.to - run.from)}`,
    `Started at ${clock(run.from, now)}, ${manual ? "on request" : `${span(run.from - run.due)} after it was due`}`,
    Math.abs(run.from - run.due) >= NOTICEABLE_WAIT && `Due at ${clock(run.due, now)}`,
    by && `Requested ${askerWords(by)}`,
    run.progress && `${progressWords(run.progress)} done`,
    run.note,
    attempts > 1 && count(attempts, "attempt"),
    run.replica && `On replica ${run.replica}`,
    error && `${error.type}: ${error.message ?? ""}`,
  ];
}

function describeWait(wait, now) {
  const length = span(Math.min(wait.to, now) - wait.from);
  return [wait.to === Infinity ? `Waiting for ${length}` : `Waited ${length}`, `Due at ${clock(wait.from, now)}`];
}

function describeMiss(miss, now) {
  const why = cause(miss);
  return [
    `${count(miss.count, "fire")} ${miss.kind === "miss" ? "missed" : "would be missed"}: ${miss.reason}`,
    miss.kind === "miss" ? `Because ${why}` : `In the forecast, ${why}`,
    between(miss.from, miss.to, now),
  ];
}

function describeFire(fire, now) {
  return [
    `${fire.begun ? "Started" : "Due"} at ${clock(fire.from, now)}`,
    fire.skipped && "The task is paused, so this fire will be skipped",
    fire.to > fire.from && `Expected to take ${span(fire.to - fire.from)}`,
  ];
}
