// What is wrong with the tasks on the page: at most one finding of each kind, gravest kind first.

import { keysLink, linkTo, place, taskLink } from "./address.js";
import { cause, clock, count, during, hasFailed, millis, MINUTE, names, OUTCOMES, span, sum } from "./format.js";
import { bucketsIn, overlap, worstStretches } from "./history.js";
import { periodWords, zoomTo } from "./period.js";
import { isOutOfUse, isPaused, lastRunFailed, pauseWords } from "./task.js";

const LONG_WAIT = 2000;
const TIMES_THE_USUAL = 10;

export function findingsOf(tasks, context) {
  const firstOf = (candidates, finding) => {
    const found = candidates.map((task) => [task, finding(task, context)]).filter(([, item]) => item);
    const [task, item] = found[0] ?? [];
    const others = found.length > 1 ? ` (and ${count(found.length - 1, "other task")})` : "";
    const link = task && place().task !== task.name ? ["Open the task", taskLink(task.name)] : undefined;
    return item && { link, ...item, title: item.title + others };
  };
  const first = (finding) => firstOf(tasks, finding);
  // A task with a clean record may be on any page, so the whole list speaks for every task of the forecast.
  const { task: opened, search, keysOf } = place();
  const foreseen = opened || search || keysOf ? tasks : [...context.predictions.values()];
  const inPeriod = worstStretch(tasks, context) ?? first(missedInBuckets);
  return [
    ...[ended, silent, failing].map(first),
    inPeriod,
    ...[hanging, waiting, failedEarlier, keyFailed].map(first),
    firstOf(foreseen, aboutToMiss),
    first(paused),
    !inPeriod && (missedAtAnotherTime(tasks, context) ?? first(missedByKeys)),
  ].filter(Boolean);
}

const zoom = (period) => ["Zoom to it", linkTo(zoomTo(period))];

const errorWords = ({ message, type }) => message || type;

function ended({ name, endedBy }) {
  return endedBy && { tone: "bad", title: `${name} was ended by a fault`, detail: errorWords(endedBy) };
}

function silent({ name, silenceExceeded, silence, settings }) {
  return (
    silenceExceeded && {
      tone: "bad",
      title: `${name} has had no success for ${span(millis(silence))}`,
      detail: `Its max-silence is ${span(millis(settings.maxSilence))}, so health is down.`,
    }
  );
}

function failing(task, { now }) {
  const run = task.runs.at(-1);
  return (
    lastRunFailed(task) &&
    !task.keyed &&
    task.state !== "disabled" && {
      tone: "bad",
      title: `${task.name} ${OUTCOMES[run.outcome].toLowerCase()} at ${clock(run.to, now)}`,
      detail: task.lastError ? `Its last error: ${errorWords(task.lastError)}` : "",
    }
  );
}

function worstStretch(tasks, { period, now }) {
  const [miss] = worstStretches(tasks, period);
  // The server keeps a task's ten worst stretches and its last twenty. A worse one than this may be in neither list.
  const isSurelyWorst = (task) =>
    task.missesKnownSince <= period.from ||
    task.stretches.some((other) => other.amongWorst && other.count <= miss.count) ||
    sum(bucketsIn(task, period), (bucket) => bucket.missed) <= miss.count;
  return (
    miss && {
      tone: "bad",
      title: `${miss.task.name} missed ${count(miss.count, "fire")} ${during(miss, now)}`,
      detail: `The worst stretch ${tasks.every(isSurelyWorst) ? "" : "still on record "}${periodWords(period)}: ${cause(miss)}.`,
      link: zoom(miss),
    }
  );
}

/** Stands in where the stretches of the period are no longer kept. */
function missedInBuckets(task, { period, now }) {
  const buckets = task.missesKnownSince > period.from ? bucketsIn(task, period) : [];
  const [worst] = buckets.sort((left, right) => right.missed - left.missed);
  return (
    worst?.missed > 0 && {
      tone: "bad",
      title: `${task.name} missed ${count(worst.missed, "fire")} ${during(worst, now)}`,
      detail: "Only the count is kept of that time.",
      link: zoom(worst),
    }
  );
}

function missedAtAnotherTime(tasks, { period, now }) {
  const [miss] = worstStretches(tasks);
  return (
    miss && {
      tone: "late",
      title: `No fire was missed ${periodWords(period)}`,
      detail: `But ${miss.task.name} missed ${count(miss.count, "fire")} ${during(miss, now)}, because ${cause(miss)}.`,
      link: zoom(miss),
    }
  );
}

function missedByKeys({ name, keyed, fires }) {
  const title = `The keys of ${name} have missed ${count(fires.missed, "fire")} in all`;
  return keyed && fires.missed > 0 && { tone: "late", title, detail: "Each key has its own record." };
}

/** A fixed-delay task that hangs misses no fire and does not fail, so nothing else would tell of it. */
function hanging({ name, running, runs, settings }, { now }) {
  const expected = settings.expectedDuration ? millis(settings.expectedDuration) : 0;
  const longest = Math.max(expected, ...runs.map((run) => run.to - run.from));
  const isKnown = runs.length > 0 || expected > 0;
  const length = now - Date.parse(running?.start);
  return (
    length > Math.max(TIMES_THE_USUAL * longest, isKnown ? MINUTE : 10 * MINUTE) && {
      tone: "late",
      title: `${name} has been running for ${span(length)}`,
      detail: isKnown ? `It usually takes ${span(longest)} at most.` : "No earlier run is known to compare it with.",
    }
  );
}

function waiting({ name, waitingSince, blockedBy, state }, { now }) {
  const wait = now - Date.parse(waitingSince);
  return (
    state === "waiting" &&
    wait >= LONG_WAIT && {
      tone: "late",
      title: `${name} has waited ${span(wait)} to start`,
      detail: blockedBy.length > 0 ? `It is held up by ${names(blockedBy)}.` : "",
    }
  );
}

function failedEarlier(task, { period, now }) {
  const failures =
    task.runsKnownSince <= period.from
      ? task.runs.filter((run) => hasFailed(run) && overlap(run, period))
      : bucketsIn(task, period).filter((bucket) => bucket.failed > 0);
  if (failures.length === 0 || lastRunFailed(task) || task.keyed) {
    return null;
  }
  const when = during({ from: failures[0].from, to: Math.min(failures.at(-1).to, now) }, now);
  return {
    tone: "late",
    title: `${task.name} had ${count(
      sum(failures, ({ failed = 1 }) => failed),
      "failed run",
    )} ${when}`,
    detail: `${task.runs.length > 0 ? "It has succeeded since. " : ""}${task.lastError ? `Its last error: ${errorWords(task.lastError)}` : ""}`,
  };
}

function keyFailed({ name, keyed, lastError }, { period, now }) {
  const time = Date.parse(lastError?.time);
  return (
    keyed &&
    time >= period.from && {
      tone: "late",
      title: `A key of ${name} last failed at ${clock(time, now)}`,
      detail: errorWords(lastError),
      link: ["See its keys", keysLink(name)],
    }
  );
}

function aboutToMiss({ name }, { predictions, now }) {
  const forecast = predictions.get(name);
  const miss = forecast?.misses.find((stretch) => Date.parse(stretch.last) > now);
  return (
    miss && {
      tone: "late",
      title: `${name} is forecast to miss ${count(forecast.missed, "fire")}`,
      detail: `The first is at ${clock(Date.parse(miss.first), now)}, ${miss.blockedBy.length > 0 ? `blocked by ${names(miss.blockedBy)}` : `as ${miss.reason}`}.`,
    }
  );
}

function paused(task, { now }) {
  return (
    isPaused(task) &&
    !isOutOfUse(task) && { tone: "late", title: `${task.name} is paused`, detail: pauseWords(task, now) }
  );
}
