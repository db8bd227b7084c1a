// The summary: the gravest thing to say as a headline, and the rest beneath. All is well only if there is nothing.

import { byId, html, setChildren, setText } from "./dom.js";
import { doubtsAboutForecast, doubtsAboutReading } from "./doubts.js";
import { folded, itemsOf } from "./findings.js";
import { clock, count, number } from "./format.js";
import { rangeWords } from "./period.js";
import { ignoredInterrupt, isOutOfUse } from "./task.js";

const MOST_LINES = 4;

/** An item has a `tone`, a `title`, a `detail` and perhaps a `link`, which is its words and its address. */
export function drawSummary(situation) {
  const { reading, now } = situation;
  const all = reading ? itemsOf(reading, now) : [];
  // The banner says that everything is paused, so the summary does only if it has nothing else to say.
  const found = all.length > 1 && reading.paused ? all.filter((item) => !item.isOfEverything) : all;
  const areAll = reading?.findingsTotal === reading?.findings.length && !reading?.findingsTotalIsLowerBound;
  const lines = folded(found, areAll).slice(0, MOST_LINES);
  const items = [
    ...doubtsAboutReading(situation),
    ...(reading ? [...aboutThePlace(reading, now), ...lines, ...doubtsAboutForecast(situation)] : []),
  ];
  draw(items.length > 0 ? items : [nothingWrong(situation)]);

  const total = `${reading?.findingsTotalIsLowerBound ? "at least " : ""}${number(reading?.findingsTotal)}`;
  byId("all-findings").hidden = found.length === lines.length;
  setText(byId("findings-total"), areAll ? `All ${count(found.length, "finding")}` : `The worst of ${total} findings`);
  setChildren(byId("findings-list"), ...found.map(line));
  setText(byId("coverage"), reading?.tasks.length > 0 ? beginning(situation) : "");
}

/** Takes the place of what was said of another task, until the server has answered for this one. */
export function drawWaitingSummary() {
  draw([{ tone: "none", title: "Reading…", detail: "" }]);
  byId("all-findings").hidden = true;
}

function draw([first, ...rest]) {
  byId("headline").hidden = false;
  byId("headline").dataset.tone = first.tone;
  setText(byId("headline-title"), first.title);
  setChildren(byId("headline-cause"), html("span", {}, first.detail), link(first));
  setChildren(byId("findings"), ...rest.map(line));
}

function aboutThePlace({ tasks, place, now: readAt }, now) {
  if (tasks.length === 0) {
    return [{ tone: "none", ...nothingToShow(place) }];
  }
  const interrupt = place.task && ignoredInterrupt(tasks[0], Date.parse(readAt));
  const detail = interrupt && `It was asked to stop at ${clock(Date.parse(interrupt.at), now)}. See below where it is.`;
  return interrupt ? [{ tone: "bad", title: `${place.task} has ignored its interrupt`, detail }] : [];
}

function nothingToShow({ task, search, keysOf }) {
  if (task) return { title: `No task is named “${task}”`, detail: "It may have been removed or renamed." };
  if (search) return { title: `No task has “${search}” in its name`, detail: "Try a shorter part of the name." };
  if (keysOf) return { title: `${keysOf} has no keys`, detail: "A key is listed as soon as it has a schedule." };
  return { title: "No tasks yet", detail: "Each @Scheduled method gets a lane here as soon as it is scheduled." };
}

function nothingWrong({ reading, forecast }) {
  const { task } = reading.place;
  const detail = `No run failed and no fire was missed in the last ${rangeWords(reading.findingsRange)}.`;
  if (task && isOutOfUse(reading.tasks[0])) {
    return { tone: "none", title: `This task is ${reading.tasks[0].state}`, detail: "It will not fire." };
  }
  if (reading.findingsTotalIsLowerBound) {
    const why = "Too many are running, waiting or in trouble. Nothing was found among those that were read.";
    return { tone: "late", title: `Not every ${task ? "task" : "key"} could be checked`, detail: why };
  }
  if (forecast.pending) {
    return { tone: "none", title: "Waiting for the forecast", detail };
  }
  return { tone: "good", title: task ? "This task is well" : "All is well", detail };
}

/** With no state directory, a node task's record begins when the application does. */
function beginning({ reading: { startedAt, state, tasks, findingsRange }, now }) {
  const start = Date.parse(startedAt);
  const forgets = !state && tasks.some((task) => task.settings.scope === "node");
  return forgets && now - findingsRange < start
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

const link = ({ link: [words, href] = [] }) => words && html("a", { href, "data-name": href }, words);
