// What a task is, in the words that the table, the lanes and the task's view share.

import { clock, count, hasFailed, schedule } from "./format.js";

export const isPaused = (task) => Boolean(task.paused) || task.state === "paused";

export const isOutOfUse = (task) => ["disabled", "finished"].includes(task.state);

export function lastRunFailed({ runs }) {
  return runs.length > 0 && hasFailed(runs.at(-1));
}

export function stateOf(task) {
  const { state } = task;
  if (task.endedBy) return { words: "ended by a fault", tone: "bad" };
  if (task.silenceExceeded) return { words: `${state}, silent too long`, tone: "bad" };
  if (isPaused(task) && state !== "paused") return { words: `paused, still ${state}`, tone: "paused" };
  if (state === "finished" && lastRunFailed(task)) return { words: "finished with a failure", tone: "bad" };
  return { words: state, tone: state };
}

export const scheduleWords = (task) => (task.keyed ? "one for each key" : schedule(task.schedule).words);

/** What sets a task apart from a method on the main pool. */
export function traitsOf(task) {
  return [
    task.keyed && count(task.keyed.keys, "key"),
    task.keyOf && `a key of ${task.keyOf}`,
    task.watched && `watched on ${task.scheduler ?? "another scheduler"}`,
    task.pool && `pool ${task.pool}`,
    task.settings.dedicatedThread && "own thread",
    task.settings.scope === "cluster" && "cluster-wide",
  ].filter(Boolean);
}

export function shareThreads(one, other) {
  const dedicated = one.settings.dedicatedThread || other.settings.dedicatedThread;
  return !dedicated && one.scheduler === other.scheduler && one.pool === other.pool;
}

/** Who paused a task, why, and until when. A pause that an earlier release stored says none of this. */
export function pauseWords({ paused = {} }, now) {
  const { by, at, reason, until } = paused;
  const who = by && (/^(over|from) /.test(by) ? by : `by ${by}`);
  const start = ["Paused", who, at && `at ${clock(Date.parse(at), now)}`].filter(Boolean).join(" ");
  const end = until ? `until ${clock(Date.parse(until), now)}` : "until it is resumed";
  return `${start}, ${end}${reason ? `: “${reason}”` : "."}`;
}
