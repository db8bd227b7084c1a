// What a task is, in the words that the table, the lanes and the task's view share.

import { clock, count, hasFailed, number, schedule, SECOND } from "./format.js";

const TIME_TO_STOP = 2 * SECOND;

export const isPaused = (task) => Boolean(task.paused) || task.state === "paused";

/** Says whether a Resume of this task would end its pause. A keyed method's own is the one that its keys share. */
export const hasOwnPause = (task) => isPaused(task) && [undefined, `method ${task.name}`].includes(task.paused?.scope);

/** What a pause of many tasks concerns. */
export function scopeWords(scope) {
  const [kind, name] = scope.split(" ");
  return { all: "Everything", group: `Group ${name}`, method: `Every key of ${name}` }[kind];
}

export const askerWords = (by) => (/^(over|from) /.test(by) ? by : `by ${by}`);

/** Returns the interrupt that the run in progress has had the time to answer, if there is one. */
export function ignoredInterrupt({ running, actions }, now) {
  const isIgnored = ({ action, at }) =>
    action === "interrupt" && Date.parse(at) >= Date.parse(running?.start) && now - Date.parse(at) >= TIME_TO_STOP;
  return actions.find(isIgnored);
}

export const progressWords = ({ done, total }) => `${number(done)} of ${number(total)}`;

export const isOutOfUse = (task) => ["disabled", "finished"].includes(task.state);

export function lastRunFailed({ runs }) {
  return runs.length > 0 && hasFailed(runs.at(-1));
}

export function stateOf(task) {
  const { state } = task;
  if (task.endedBy) return { words: "ended by a fault", tone: "bad" };
  if (task.unattended) return { words: "no replica runs it", tone: "bad" };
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
  const who = by && askerWords(by);
  const start = ["Paused", who, at && `at ${clock(Date.parse(at), now)}`].filter(Boolean).join(" ");
  const end = until ? `until ${clock(Date.parse(until), now)}` : "until it is resumed";
  return `${start}, ${end}${reason ? `: “${reason}”` : "."}`;
}
