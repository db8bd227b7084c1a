// Reads one page of tasks each second, worst first, and hands it to the parts of the page. The server sorts and
// searches, so the page does the same work for ten thousand tasks as for twenty.

import { readTask, readTasks } from "./api.js";
import { byId, setText } from "./dom.js";
import { isWhatIf, watchForecast } from "./forecast.js";
import { number, SECOND, toSeconds } from "./format.js";
import { remember } from "./history.js";
import { release } from "./inspector.js";
import { poll } from "./poll.js";
import { onRangeChange, rangeFor } from "./ranges.js";
import { drawFigures, drawHeadline } from "./summary.js";
import { drawTable, onSteer } from "./table.js";
import { drawTimeline, plotWidth, slideTimeline } from "./timeline.js";

const PAGE_SIZE = 20;
const EXTRA_BLOCKERS = 3;
const TOLERATED_DRIFT = 250;

const query = { sort: "worst", size: PAGE_SIZE, page: 0, search: "" };
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

let overview = null;
let lanes = [];
let forecasts = new Map();
let connected = false;
let clockOffset = 0;

/** The scheduler's time, not the browser's. It stops when the readings do, as nothing later is known. */
const now = () => (connected ? performance.now() + clockOffset : Date.parse(overview.now));

async function read() {
  const reading = await readTasks(query);
  const offset = Date.parse(reading.now) - performance.now();
  return { reading, offset, blockers: await readAbsentBlockers(reading.tasks) };
}

/** A task that starves others may be healthy itself, and so far down the list. Its lane is needed here. */
async function readAbsentBlockers(tasks) {
  const blockers = new Set(tasks.flatMap((task) => task.blockedBy));
  tasks.forEach((task) => blockers.delete(task.name));
  const answers = await Promise.allSettled([...blockers].slice(0, EXTRA_BLOCKERS).map(readTask));
  return answers.map((answer) => answer.value).filter(Boolean);
}

function accept({ reading, offset, blockers }) {
  if (reading.tasks.length === 0 && query.page > 0) {
    return turnTo(0);
  }
  // Following each reading's network delay would make the timeline shiver.
  if (!connected || Math.abs(offset - clockOffset) > TOLERATED_DRIFT) {
    clockOffset = offset;
  }
  lanes = remember([...blockers, ...reading.tasks]);
  overview = { ...reading, tasks: lanes.slice(blockers.length) };
  showConnection(null);
  draw();
}

function showConnection(failure) {
  connected = failure === null;
  document.body.dataset.connection = connected ? "live" : "lost";
  setText(byId("connection"), connected ? "Live" : "Disconnected");
  byId("outage").hidden = connected;
  const age = overview ? ` What you see is from ${toSeconds(Date.parse(overview.now))}.` : "";
  setText(byId("outage"), connected ? "" : `${failure.message}${age} The page keeps trying.`);
}

function draw() {
  if (overview === null) {
    return;
  }
  const { tasks, total, writable } = overview;
  const isEmpty = total === 0 && query.search === "";
  byId("empty").hidden = !isEmpty;
  byId("content").hidden = isEmpty && document.activeElement !== byId("search");
  byId("no-match").hidden = total > 0;
  byId("timeline").hidden = byId("tasks").hidden = total === 0;
  setText(byId("no-match"), `No task has “${query.search}” in its name.`);
  drawFigures(overview);
  drawHeadline(tasks, isWhatIf() ? new Map() : forecasts, now(), query.page === 0 && query.search === "");
  drawPager(tasks.length, total);
  drawTable(tasks, now(), writable);
  if (total > 0) {
    drawTimeline(lanes, forecasts, now(), rangeFor(tasks, now(), plotWidth()));
  }
}

function drawPager(shown, total) {
  const skipped = query.page * PAGE_SIZE;
  byId("pager").hidden = total <= PAGE_SIZE;
  byId("previous").disabled = query.page === 0;
  byId("next").disabled = skipped + shown >= total;
  setText(byId("position"), `${number(skipped + 1)}–${number(skipped + shown)} of ${number(total)}, worst first`);
}

function turnTo(page) {
  query.page = Math.max(page, 0);
  refresh();
}

function redraw() {
  release();
  draw();
}

function slide() {
  if (connected && !stillness.matches) {
    slideTimeline(now());
  }
  requestAnimationFrame(slide);
}

const refresh = poll(SECOND, read, accept, showConnection);
const refreshForecast = watchForecast((predictions) => {
  forecasts = predictions;
  draw();
});

onSteer(() => {
  refresh();
  refreshForecast();
});
onRangeChange(redraw);
addEventListener("resize", redraw);
byId("previous").addEventListener("click", () => turnTo(query.page - 1));
byId("next").addEventListener("click", () => turnTo(query.page + 1));
byId("search").addEventListener("input", ({ target }) => {
  query.search = target.value.trim();
  turnTo(0);
});
slide();
