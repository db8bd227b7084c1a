// The table of tasks, and its buttons. Rows are updated in place, so focus and selected text survive each reading.

import { steer, taskAddress } from "./api.js";
import { byId, keyedChildren, setText } from "./dom.js";
import { clock, number, OUTCOMES, relative, schedule, span } from "./format.js";

const DONE = { pause: "is paused", resume: "is resumed", run: "will run as soon as it can" };
const TOAST_TIME = 6000;

const body = byId("rows");
let toastTimer;

export function drawTable(tasks, now, writable) {
  // In a frame, another site could lay its own picture over the buttons.
  const steerable = writable && window.top === window.self;
  byId("tasks").classList.toggle("steerable", steerable);
  byId("read-only").hidden = writable;
  const byName = new Map(tasks.map((task) => [task.name, task]));
  for (const row of keyedChildren(body, order([...byName.keys()]), createRow)) {
    fillRow(row, byName.get(row.dataset.name), now);
  }
}

/** Calls back after each write, whether or not it was taken. */
export function onSteer(callback) {
  body.addEventListener("click", async ({ target }) => {
    if (target.matches("button")) {
      const { name } = target.closest("tr").dataset;
      const action = target.value;
      await steer(name, action).then(
        ({ running }) => toast(`${name} ${DONE[action]}.${running ? " The run in progress goes on." : ""}`, "good"),
        (failure) => toast(`Could not ${action} ${name}. ${failure.message}`, "bad"),
      );
      callback();
    }
  });
}

/** Under the pointer rows keep their places, or a click meant for one task could land on another's button. */
function order(names) {
  const shown = [...body.children].map((row) => row.dataset.name);
  const sameTasks = shown.length === names.length && shown.every((name) => names.includes(name));
  return sameTasks && body.matches(":hover") ? shown : names;
}

function createRow(name) {
  const row = byId("row").content.firstElementChild.cloneNode(true);
  row.querySelector("a").href = taskAddress(name);
  return row;
}

function fillRow(row, task, now) {
  const cells = [nameCell, scheduleCell, nextFireCell, lastRunCell, missedCell, errorCell];
  cells.forEach((cell, index) => {
    const { main = "–", note = "", tone = main === "–" ? "none" : "" } = cell(task, now);
    const element = row.cells[index];
    element.dataset.tone = tone;
    setText(element.firstChild, main);
    setText(element.lastChild, note);
  });
  row.querySelector(".error").title = task.lastError?.message ?? "";
  const [toggle, run] = row.querySelectorAll("button");
  toggle.value = task.state === "paused" ? "resume" : "pause";
  setText(toggle, task.state === "paused" ? "Resume" : "Pause");
  for (const button of [toggle, run]) {
    button.hidden = task.name === "anonymous" || ["disabled", "finished"].includes(task.state);
    button.ariaLabel = `${button.textContent} ${task.name}`;
  }
}

function nameCell(task) {
  return task.silenceExceeded
    ? { main: task.name, note: `${task.state}, silent too long`, tone: "silent" }
    : { main: task.name, note: task.state, tone: task.state };
}

function scheduleCell(task) {
  const { words, zone } = schedule(task.schedule);
  const notes = [zone, task.rescheduled && "rescheduled", task.settings.scope === "cluster" && "cluster-wide"];
  return { main: words, note: notes.filter(Boolean).join(", ") };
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
  const run = task.runs.at(-1);
  if (!run) {
    return {};
  }
  return {
    main: `${OUTCOMES[run.outcome]} in ${span(run.to - run.from)}`,
    note: relative(Math.min(run.to, now), now) + (run.replica ? ` on ${run.replica}` : ""),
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
  const type = lastError.type.split(".").at(-1);
  return {
    main: lastError.message || type,
    note: `${type}, ${relative(Math.min(Date.parse(lastError.time), now), now)}`,
  };
}

function toast(text, tone) {
  const element = byId("toast");
  element.dataset.tone = tone;
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), TOAST_TIME);
}
