// The summary: the gravest thing to say as a headline, and the rest beneath. All is well only if there is nothing.

import { byId, html, setChildren, setText } from "./dom.js";
import { doubtsAboutForecast, doubtsAboutReading } from "./doubts.js";
import { findingsOf } from "./findings.js";
import { clock, number } from "./format.js";
import { periodWords } from "./period.js";
import { pageIndex } from "./reading.js";
import { isOutOfUse, lastRunFailed } from "./task.js";

/** An item has a `tone`, a `title`, a `detail` and perhaps a `link`, which is its words and its address. */
export function drawSummary(situation) {
  const items = [...doubtsAboutReading(situation), ...(situation.reading ? aboutTasks(situation) : [])];
  const [first, ...rest] = items.length > 0 ? items : [nothingWrong(situation)];
  byId("headline").hidden = false;
  byId("headline").dataset.tone = first.tone;
  setText(byId("headline-title"), first.title);
  setChildren(byId("headline-cause"), html("span", {}, first.detail), link(first));
  setChildren(byId("findings"), ...rest.map(line));
  const limits = situation.reading?.tasks.length > 0 ? [coverage(situation.reading), beginning(situation)] : [];
  setText(byId("coverage"), limits.join(" ").trim());
}

function aboutTasks(situation) {
  const { reading, forecast, period, now } = situation;
  if (reading.tasks.length === 0) {
    return [{ tone: "none", ...nothingToShow(reading.place) }];
  }
  const predictions = forecast.whatIf ? new Map() : forecast.predictions;
  const keys = reading.lanes.filter((lane) => lane.keyOf && !reading.tasks.includes(lane));
  return [...findingsOf([...keys, ...reading.tasks], { predictions, period, now }), ...doubtsAboutForecast(situation)];
}

function nothingToShow({ task, search, keysOf }) {
  if (task) return { title: `No task is named “${task}”`, detail: "It may have been removed or renamed." };
  if (search) return { title: `No task has “${search}” in its name`, detail: "Try a shorter part of the name." };
  if (keysOf) return { title: `${keysOf} has no keys`, detail: "A key is listed as soon as it has a schedule." };
  return { title: "No tasks yet", detail: "Each @Scheduled method gets a lane here as soon as it is scheduled." };
}

function nothingWrong({ reading, forecast, period }) {
  const { task, search, keysOf } = reading.place;
  const detail = `No run failed and no fire was missed ${periodWords(period)}.`;
  if (task && isOutOfUse(reading.tasks[0])) {
    return { tone: "none", title: `This task is ${reading.tasks[0].state}`, detail: "It will not fire." };
  }
  if (forecast.pending) {
    return { tone: "none", title: "Waiting for the forecast", detail };
  }
  const isPart = search || keysOf || coverage(reading);
  return { tone: "good", title: task ? "This task is well" : isPart ? "These tasks are well" : "All is well", detail };
}

/** The tasks come worst first, so one sound task on the first page tells something of all the later ones. */
function coverage({ place, tasks, total }) {
  if (place.task || tasks.length >= total) {
    return "";
  }
  const isSound = (task) => task.fires.missed === 0 && !task.silenceExceeded && !task.endedBy && !lastRunFailed(task);
  const others =
    pageIndex(place) === 0 && tasks.some(isSound)
      ? " None of the others in use has missed a fire or failed its last run."
      : "";
  return `This covers the ${tasks.length} tasks on this page, of ${number(total)}.${others}`;
}

/** With no state directory, a node task's record begins when the application does. */
function beginning({ reading: { startedAt, state, tasks }, period, now }) {
  const start = Date.parse(startedAt);
  const forgets = !state && tasks.some((task) => task.settings.scope === "node");
  return forgets && period.from < start
    ? `The application started at ${clock(start, now)}, and keeps no earlier record.`
    : "";
}

const line = (item) =>
  html(
    "li",
    { "data-tone": item.tone },
    html("span", {}, html("b", {}, `${item.title}.`), ` ${item.detail}`),
    link(item),
  );

const link = ({ link: [words, href] = [] }) => words && html("a", { href, "data-name": words }, words);
