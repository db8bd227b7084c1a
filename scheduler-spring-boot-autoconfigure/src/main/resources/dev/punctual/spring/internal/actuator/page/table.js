// The table of tasks. Rows are updated in place, so focus and selected text survive each reading.

import { drawButtons } from "./actions.js";
import { keysLink, taskLink } from "./address.js";
import { byId, keyedChildren, setText } from "./dom.js";
import { clock, number, OUTCOMES, relative, schedule, simpleName, span } from "./format.js";
import { shortNames } from "./short-names.js";
import { progressWords, scheduleWords, stateOf, traitsOf } from "./task.js";

const body = byId("rows");

let isUnderPointer = false;
let listing;

/** The rows that the pointer holds in place, which a reading must cover even if they have left the page. */
export const heldRows = () => (isUnderPointer ? [...body.children].map((row) => row.dataset.name) : []);

/** `held` are the tasks of those rows. */
export function drawTable(tasks, held, place, now) {
  const byName = new Map([...held, ...tasks].map((task) => [task.name, task]));
  const shown = [...body.children].map((row) => row.dataset.name);
  const isHeld = isUnderPointer && shown.length > 0 && listing === JSON.stringify(place);
  listing = JSON.stringify(place);
  byId("tasks").hidden = tasks.length === 0;
  if (!isHeld) {
    holdHeights(false);
  }
  const names = isHeld ? shown : tasks.map((task) => task.name);
  const shorten = shortNames(names);
  for (const row of keyedChildren(body, names, createRow)) {
    row.classList.toggle("departed", !byName.has(row.dataset.name));
    if (byName.has(row.dataset.name)) {
      fillRow(row, byName.get(row.dataset.name), shorten, now);
    }
  }
}

/** Under the pointer rows keep their places, or a click meant for one task could land on another's button. */
function hold(held) {
  isUnderPointer = held;
  holdHeights(held);
}

function holdHeights(held) {
  for (const above of [byId("headline"), byId("picture")]) {
    above.style.height = held ? `${above.getBoundingClientRect().height}px` : "";
    above.classList.toggle("fixed", held);
  }
}

body.addEventListener("pointerenter", () => hold(true));
body.addEventListener("pointerleave", () => hold(false));

const createRow = () => byId("row").content.firstElementChild.cloneNode(true);

function fillRow(row, task, shorten, now) {
  const cells = [nameCell, scheduleCell, nextFireCell, lastRunCell, missedCell, errorCell];
  cells.forEach((cell, index) => {
    const { main = "–", note = "", tone = main === "–" ? "none" : "" } = cell(task, now);
    const element = row.cells[index];
    element.dataset.tone = tone;
    element.title = `${main}\n${note}`;
    setText(element.firstChild, cell === nameCell ? shorten(main) : main);
    setText(element.lastChild, note);
  });
  const { done = 0, total } = task.running?.progress ?? {};
  Object.assign(row.querySelector("progress"), { max: total || 1, value: done, hidden: total === undefined });
  row.querySelector("a").href = task.keyed ? keysLink(task.name) : taskLink(task.name);
  drawButtons(row.querySelector(".actions"), task, ["pause", "run"]);
}

function nameCell(task) {
  const { words, tone } = stateOf(task);
  return { main: task.name, note: [words, ...traitsOf(task)].join(" · "), tone };
}

function scheduleCell(task) {
  const notes = [schedule(task.schedule).zone, task.rescheduled && "rescheduled"];
  return { main: scheduleWords(task), note: notes.filter(Boolean).join(", ") };
}

function nextFireCell(task, now) {
  if (task.waitingSince) {
    const due = Date.parse(task.waitingSince);
    return { main: `due ${relative(Math.min(due, now), now)}`, note: clock(due, now), tone: "late" };
  }
  const next = Date.parse(task.nextFires[0]);
  return next ? { main: relative(Math.max(next, now + 1), now), note: clock(next, now) } : {};
}

function lastRunCell(task, now) {
  const { progress, note, start } = task.running ?? {};
  if (progress || note) {
    const main = progress ? `Running, ${progressWords(progress)}` : `Running for ${span(now - Date.parse(start))}`;
    return { main, note, tone: "running" };
  }
  const run = task.runs.at(-1);
  if (!run) {
    return {};
  }
  return {
    main: `${OUTCOMES[run.outcome]} in ${span(run.to - run.from)}`,
    note: relative(Math.min(run.to, now), now) + (run.note ? `: ${run.note}` : run.replica ? ` on ${run.replica}` : ""),
    tone: run.outcome,
  };
}

function missedCell({ fires, missedByReason, missedIsLowerBound }) {
  const reasons = Object.keys(missedByReason).filter((reason) => missedByReason[reason] > 0);
  const parts = reasons.map((reason) => (reasons.length > 1 ? `${number(missedByReason[reason])} ${reason}` : reason));
  return {
    main: `${number(fires.missed)}${missedIsLowerBound ? "+" : ""} of ${number(fires.due)}`,
    note: [...parts, ...(fires.skipped > 0 ? [`${number(fires.skipped)} skipped`] : [])].join(", "),
    tone: fires.missed > 0 ? "missed" : "quiet",
  };
}

function errorCell({ lastError }, now) {
  if (!lastError) {
    return {};
  }
  const type = simpleName(lastError.type);
  return {
    main: lastError.message || type,
    note: `${type}, ${relative(Math.min(Date.parse(lastError.time), now), now)}`,
  };
}
