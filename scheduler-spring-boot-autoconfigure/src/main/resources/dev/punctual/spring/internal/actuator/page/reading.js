// One reading of the server: a page of tasks or the one that is open, their history, and the tasks that blocked them.
// The server sorts and searches, so the page does the same work for ten thousand tasks as for twenty.

import { readTask, readTasks } from "./api.js";
import { DAY, MINUTE, SECOND, shortDuration } from "./format.js";
import { overlap, toMiss } from "./history.js";
import { periodFor, settleRange, WIDEST } from "./period.js";
import { readRuns } from "./runs.js";

export const PAGE_SIZE = 20;
const EXTRA_LANES = 3;
const HISTORY_LASTS = 10 * SECOND;

let lastHistory = null;
let lastNow = null;

/** The address counts pages from 1, and the endpoint from 0. */
export const pageIndex = ({ page }) => Math.min(Math.max(parseInt(page, 10) || 1, 1), 1e6) - 1;

/** `held` names tasks that are to be read even if they have left the page. */
export async function read(place, held) {
  const findingsRange = rangeOfFindings(place, lastNow ?? Date.now());
  const overview = await readOverview(place, { findings: shortDuration(findingsRange) });
  const now = Date.parse(overview.now);
  const offset = now - performance.now();
  lastNow = now;
  const period = periodFor(place, now);
  const history = reach(period, now);
  const { byName } = await readHistories(place, overview, history);
  const tasks = overview.tasks.map((task) => ({ ...task, ...byName.get(task.name) }));
  if (settleRange(place, tasks, now) || rangeOfFindings(place, now) > findingsRange) {
    return read(place, held);
  }
  const [extras, departed, runLog] = await Promise.all([
    readAbsent([...blockersOf(tasks, period), ...namedBy(overview.findings, place)], tasks, history),
    readAbsent(held, tasks),
    place.task && tasks[0] && readRuns(tasks[0], place),
  ]);
  return { ...overview, place, offset, findingsRange, tasks, extras, departed, runLog };
}

/** Findings cover whole days, and so last night, however short a time the timeline shows. */
const rangeOfFindings = (place, now) => Math.min(Math.ceil((now - periodFor(place, now).from) / DAY) * DAY, WIDEST);

async function readOverview(place, further) {
  const { task, search, keysOf } = place;
  if (!task) {
    const listing = { sort: "worst", size: PAGE_SIZE, page: pageIndex(place), search: search?.trim(), keysOf };
    return readTasks({ ...listing, ...further });
  }
  const [overview, found] = await Promise.all([readTasks({ size: 1 }), readTask(task, further).catch(unlessAbsent)]);
  const { findings = [], findingsTotal = 0, findingsTotalIsLowerBound } = found ?? {};
  return { ...overview, findings, findingsTotal, findingsTotalIsLowerBound, tasks: found ? [found] : [] };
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
    const answer = await readOverview(place, { history }).catch(withoutDatabase);
    const entries = answer.tasks.map((task) => [task.name, { history: task.history, worstMisses: task.worstMisses }]);
    lastHistory = { question, at: Date.parse(now), byName: new Map(entries) };
  }
  return lastHistory;
}

/** The worst findings get their lanes, and so do their blockers, wherever in the list those are. */
function namedBy(findings, { search, keysOf, page }) {
  const worst = findings.filter(({ kind }) => ["failed", "missed", "stuck"].includes(kind)).slice(0, EXTRA_LANES);
  return search || keysOf || page ? [] : worst.flatMap(({ task, blockedBy = [] }) => [...blockedBy.slice(0, 1), task]);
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
