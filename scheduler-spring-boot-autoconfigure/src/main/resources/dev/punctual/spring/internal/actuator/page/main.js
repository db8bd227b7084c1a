// Reads the server each second, and hands the reading to the parts of the page.

import { onSteer, setSteerable } from "./actions.js";
import { amend, place } from "./address.js";
import { byId, setText } from "./dom.js";
import { drawFigures } from "./figures.js";
import { drawFleet } from "./fleet.js";
import { followReading, forecastState, refreshForecast, watchForecast } from "./forecast.js";
import { SECOND } from "./format.js";
import { remember } from "./history.js";
import { release } from "./inspector.js";
import { periodFor } from "./period.js";
import { poll } from "./poll.js";
import { pageIndex, read } from "./reading.js";
import { drawSummary, drawWaitingSummary } from "./summary.js";
import { drawTable, heldRows } from "./table.js";
import { drawTaskView } from "./task-view.js";
import { drawTimeline, slideTimeline } from "./timeline.js";
import { drawToolbar } from "./toolbar.js";

const TOLERATED_DRIFT = 250;
const STALE_AFTER = 8 * SECOND;

const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const title = document.title;

let reading = null;
let failure = null;
let readAt = 0;
let clockOffset = 0;

const isStale = () => reading !== null && performance.now() - readAt > STALE_AFTER;
const isLive = () => reading !== null && failure === null && !isStale();

/** The scheduler's time, not the browser's. It stops when the readings do, as nothing later is known. */
const now = () => (isLive() ? performance.now() + clockOffset : Date.parse(reading.now));

function accept(answer) {
  if (answer.tasks.length === 0 && !answer.place.task && pageIndex(answer.place) > 0) {
    amend({ page: "" });
    return;
  }
  // Following each reading's network delay would make the timeline shiver.
  if (!isLive() || Math.abs(answer.offset - clockOffset) > TOLERATED_DRIFT) {
    clockOffset = answer.offset;
  }
  const before = reading?.place;
  const all = remember([...answer.departed, ...answer.extras, ...answer.tasks]);
  const departed = all.slice(0, answer.departed.length);
  const lanes = all.slice(departed.length);
  reading = { ...answer, departed, lanes, tasks: lanes.slice(answer.extras.length) };
  failure = null;
  readAt = performance.now();
  followReading(reading);
  if (JSON.stringify(before) !== JSON.stringify(reading.place)) {
    release();
  }
  draw();
  if (before && before.task !== reading.place.task) {
    scrollTo(0, 0);
    byId(reading.place.task ? "task-name" : "headline").focus({ preventScroll: true });
  }
}

function reject(cause) {
  failure = cause;
  draw();
}

function draw() {
  if (reading === null && failure === null) {
    return;
  }
  document.body.dataset.connection = isLive() ? "live" : "lost";
  setText(byId("connection"), isLive() ? "Live" : failure ? "Disconnected" : "Waiting");
  if (reading === null) {
    drawSummary({ failure });
    return;
  }
  const hasMoved = failure === null && reading.place.task !== place().task;
  document.body.classList.toggle("moving", hasMoved);
  if (hasMoved) {
    drawWaitingSummary();
    return;
  }
  const time = now();
  const period = periodFor(reading.place, time);
  const forecast = forecastState();
  const { tasks, lanes, place: shown } = reading;
  document.title = shown.task ? `${shown.task} · ${title}` : title;
  setSteerable(reading, time);
  drawFigures(reading);
  drawFleet(reading, time);
  drawSummary({ failure, stale: isStale(), reading, forecast, period, now: time });
  byId("content").hidden =
    tasks.length === 0 && Boolean(shown.task || !(shown.search || shown.keysOf || isSearching()));
  byId("timeline").hidden = tasks.length === 0;
  drawToolbar(reading, period, time);
  drawTable(shown.task ? [] : tasks, reading.departed, shown, time);
  drawTaskView(reading, period, time);
  if (tasks.length > 0) {
    drawTimeline(lanes, forecast.predictions, period, time);
  }
}

const isSearching = () => document.activeElement === byId("search");

function slide() {
  if (isLive() && !stillness.matches) {
    slideTimeline(now());
  }
  requestAnimationFrame(slide);
}

const refresh = poll(SECOND, () => read(place(), heldRows()), accept, reject);
watchForecast(draw);
onSteer(() => {
  refresh();
  refreshForecast();
});
addEventListener("hashchange", () => {
  refresh();
  draw();
});
addEventListener("resize", () => {
  release();
  draw();
});
document.addEventListener("visibilitychange", draw);
setInterval(() => isStale() && !document.hidden && draw(), SECOND);
slide();
