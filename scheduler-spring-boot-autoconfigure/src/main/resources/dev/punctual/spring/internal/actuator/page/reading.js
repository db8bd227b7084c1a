// One reading of the server: a page of tasks or the one that is open, their history, and the tasks that blocked them.
// The server sorts and searches, so the page does the same work for ten thousand tasks as for twenty.

import { readTask, readTasks } from "./api.js";
import { DAY, MINUTE, SECOND } from "./format.js";
import { overlap, toMiss } from "./history.js";
import { periodFor, settleRange } from "./period.js";

export const PAGE_SIZE = 20;
const EXTRA_LANES = 3;
const HISTORY_LASTS = 10 * SECOND;

let lastHistory = null;

/** The address counts pages from 1, and the endpoint from 0. */
export const pageIndex = ({ page }) => Math.min(Math.max(parseInt(page, 10) || 1, 1), 1e6) - 1;

export async function read(place) {
  const overview = await readOverview(place);
  const now = Date.parse(overview.now);
  const offset = now - performance.now();
  const period = periodFor(place, now);
  const history = reach(period, now);
  const { byName, worstKeys } = await readHistories(place, overview, history);
  const tasks = overview.tasks.map((task) => ({ ...task, ...byName.get(task.name) }));
  if (settleRange(place, tasks, now)) {
    return read(place);
  }
  const extras = await readAbsent([...blockersOf(tasks, period), ...worstKeys], tasks, history);
  return { ...overview, place, offset, tasks, extras };
}

async function readOverview(place, history) {
  const { task, search, keysOf } = place;
  if (!task) {
    return readTasks({
      sort: "worst",
      size: PAGE_SIZE,
      page: pageIndex(place),
      search: search?.trim(),
      keysOf,
      history,
    });
  }
  const [overview, found] = await Promise.all([
    readTasks({ size: 1 }),
    readTask(task, { history }).catch(unlessAbsent),
  ]);
  return { ...overview, tasks: found ? [found] : [] };
}

function unlessAbsent(failure) {
  if (![400, 404].includes(failure.status)) {
    throw failure;
  }
}

/** History is large, so it is read less often than the rest. */
async function readHistories(place, { instance, now, tasks }, history) {
  const question = `${instance} ${history}`;
  const isFresh = lastHistory?.question === question && Math.abs(Date.parse(now) - lastHistory.at) < HISTORY_LASTS;
  if (!isFresh || tasks.some(({ name }) => !lastHistory.byName.has(name))) {
    const answer = await readOverview(place, history).catch(withoutDatabase);
    const entries = answer.tasks.map((task) => [task.name, { history: task.history, worstMisses: task.worstMisses }]);
    lastHistory = { question, at: Date.parse(now), byName: new Map(entries), worstKeys: await readWorstKeys(tasks) };
  }
  return lastHistory;
}

/** A keyed method's row has only totals, in which one failing key would be lost. */
async function readWorstKeys(tasks) {
  const asked = tasks
    .filter((task) => task.keyed && (task.lastError || task.fires.missed > 0))
    .slice(0, EXTRA_LANES)
    .map(({ name }) => readTasks({ keysOf: name, sort: "worst", size: 1 }).catch(withoutDatabase));
  return (await Promise.all(asked)).flatMap((answer) => answer.tasks.map((key) => key.name));
}

/** While the cluster's database is down, a task's last reading can be shown but its history cannot. */
function withoutDatabase(failure) {
  if (failure.status !== 503) {
    throw failure;
  }
  return { tasks: [] };
}

/** How far back to ask. A fixed period is rounded up to days, so that the question does not change each minute. */
function reach({ from, range, live }, now) {
  return live ? `${Math.ceil(range / MINUTE)}m` : `${Math.min(Math.ceil((now - from) / DAY), 30)}d`;
}

/** A task that starves others may be healthy itself, and so far down the list. Its lane is needed here. */
function blockersOf(tasks, period) {
  const stretches = tasks
    .flatMap((task) => [...(task.worstMisses ?? []), ...task.recentMisses].map(toMiss))
    .filter((miss) => overlap(miss, period))
    .sort((left, right) => right.count - left.count);
  const blockers = new Set([...stretches, ...tasks].flatMap(({ blockedBy }) => blockedBy));
  tasks.forEach((task) => blockers.delete(task.name));
  return [...blockers].slice(0, EXTRA_LANES);
}

async function readAbsent(names, tasks, history) {
  const absent = [...new Set(names)].filter((name) => !tasks.some((task) => task.name === name));
  const asked = absent.map((name) => readTask(name, { history }));
  return (await Promise.allSettled(asked)).map((answer) => answer.value).filter(Boolean);
}
