// The server keeps a task's last 20 runs and misses. While a task is on screen, the page keeps more.

import { millis } from "./format.js";

const SERVER_KEEPS = 20;
const PAGE_KEEPS = 2000;

let histories = new Map();

/** Returns the tasks, each with `runs`, `misses` and `knownSince`, before which its runs are not known. */
export function remember(tasks) {
  histories = new Map(tasks.map((task) => [task.name, extend(histories.get(task.name), task)]));
  return tasks.map((task) => ({ ...task, ...histories.get(task.name) }));
}

function extend(earlier, task) {
  const runs = join(earlier?.runs, task.recentRuns.map(toRun));
  const misses = join(earlier?.misses, task.recentMisses.map(toMiss));
  const ended = task.fires.started + task.manualRuns - (task.running ? 1 : 0);
  const complete = runs.length < SERVER_KEEPS || runs.length >= ended;
  return { runs, misses, knownSince: complete ? -Infinity : runs[0].from };
}

/** Where the two do not meet, the older part is dropped: a hole would look like a time with no runs. */
function join(known = [], recent) {
  const seam = recent.length < SERVER_KEEPS ? -1 : known.findIndex((entry) => entry.key === recent[0].key);
  return [...known.slice(0, Math.max(seam, 0)), ...recent].slice(-PAGE_KEEPS);
}

function toRun(run) {
  const from = Date.parse(run.start);
  return { ...run, key: run.start, due: Date.parse(run.due), from, to: from + millis(run.duration) };
}

export function toMiss(miss) {
  return { ...miss, key: miss.first, from: Date.parse(miss.first), to: Date.parse(miss.last) };
}
