// A task's schedule, counts and settings, each as a term, a value and perhaps a note.

import { clock, count, millis, number, schedule, span } from "./format.js";
import { isPaused, pauseWords, scheduleWords } from "./task.js";

export function factsOf(task, now) {
  const { fires, lastSuccess } = task;
  const at = (instant) => clock(Date.parse(instant), now);
  const above0 = (counts) =>
    Object.entries(counts)
      .filter(([, amount]) => amount > 0)
      .map(([word, amount]) => `${number(amount)} ${word}`)
      .join(", ");
  const { due, ...parts } = fires;
  const origin = [schedule(task.schedule).zone, task.rescheduled && "rescheduled"].filter(Boolean).join(", ");
  return [
    ["Schedule", scheduleWords(task), origin],
    isPaused(task) && ["Pause", pauseWords(task, now)],
    ["Runs on", ...placement(task)],
    ["Last success", lastSuccess ? at(lastSuccess.end) : "none on record", lastSuccess && `due ${at(lastSuccess.due)}`],
    ["Fires in all", number(due), above0(parts)],
    fires.missed > 0 && [
      "Missed in all",
      `${task.missedIsLowerBound ? "at least " : ""}${number(fires.missed)}`,
      above0(task.missedByReason),
    ],
    task.manualRuns > 0 && ["Manual runs", number(task.manualRuns)],
    task.replaysWaiting > 0 && ["Replays waiting", number(task.replaysWaiting)],
    task.retries > 0 && ["Retries", number(task.retries)],
    task.lockedOut > 0 && [
      "Locked out",
      number(task.lockedOut),
      "a lock, such as ShedLock's, kept the method from running",
    ],
  ].filter(Boolean);
}

function placement({ watched, scheduler, pool, threads, settings }) {
  const size = threads && `up to ${count(threads, "thread")}`;
  if (watched) {
    return [scheduler ?? "another scheduler", [size, "watched, not run, by Punctual"].filter(Boolean).join("; ")];
  }
  return settings.dedicatedThread ? ["a thread of its own"] : [pool ? `pool ${pool}` : "the main pool", size];
}

/** Settings go by the names of their properties, and say where they were set. */
export function settingsOf({ settings: { sources = {}, retry, ...plain } }) {
  const nested = Object.entries(retry).map(([name, value]) => [`retry.${name}`, value]);
  return [...Object.entries(plain), ...nested].map(([name, value]) => {
    const key = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    return [key, /^PT[\d.HMS]+$/.test(value) ? durationWords(millis(value)) : String(value), sources[key]];
  });
}

const durationWords = (length) => (length === 0 ? "0 s" : span(length));
