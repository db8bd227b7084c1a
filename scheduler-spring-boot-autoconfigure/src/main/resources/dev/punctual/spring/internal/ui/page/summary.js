// The figures in the masthead, and one sentence about the worst task on the page.

import { byId, setText } from "./dom.js";
import { cause, clock, count, millis, names, number, OUTCOMES, span } from "./format.js";

const LONG_WAIT = 2000;

export function drawFigures({ pool, queue, cronMissed }) {
  byId("figures").hidden = false;
  const lag = millis(queue.lag);
  drawFigure("threads", `${number(pool.active)} of ${number(pool.size)}`, "");
  drawFigure("depth", number(queue.depth), "");
  drawFigure("overdue", number(queue.overdue), lag >= LONG_WAIT ? "late" : "");
  drawFigure("missed", number(cronMissed), cronMissed > 0 ? "missed" : "");
}

function drawFigure(name, text, tone) {
  setText(byId(`figure-${name}`), text);
  byId(`figure-${name}`).dataset.tone = tone;
}

/** The tasks come worst first. `whole` says that the worst of all is among them. */
export function drawHeadline(tasks, now, whole) {
  const inUse = tasks.filter((task) => !["disabled", "finished"].includes(task.state));
  const [tone, title, detail] = [silent, failing, missing, waiting]
    .flatMap((finding) => inUse.map((task) => finding(task, now)))
    .find(Boolean) ?? [
    "good",
    whole ? "All is on time" : "These tasks are on time",
    "No task in use has missed a fire, and none is failing.",
  ];
  byId("headline").dataset.tone = tasks.length > 0 ? tone : "none";
  setText(byId("headline-title"), tasks.length > 0 ? title : "Nothing to show");
  setText(byId("headline-cause"), tasks.length > 0 ? detail : "Try a shorter part of the name.");
}

function silent(task) {
  return (
    task.silenceExceeded && [
      "bad",
      `${task.name} has had no success for ${span(millis(task.silence))}`,
      `Its max-silence is ${span(millis(task.settings.maxSilence))}, so health is down.`,
    ]
  );
}

function failing({ name, runs, lastError }, now) {
  const run = runs.at(-1);
  return (
    run &&
    run.outcome !== "success" && [
      "bad",
      `${name} ${OUTCOMES[run.outcome].toLowerCase()} at ${clock(run.to, now)}`,
      lastError ? `Its last error: ${lastError.message || lastError.type}` : "",
    ]
  );
}

function missing({ name, fires, misses }, now) {
  const miss = misses.at(-1);
  return (
    fires.missed > 0 && [
      "bad",
      `${name} has missed ${count(fires.missed, "fire")}`,
      miss ? `Most recently at ${clock(miss.to, now)}, because ${cause(miss)}.` : "",
    ]
  );
}

function waiting({ name, waitingSince, blockedBy, state }, now) {
  const wait = now - Date.parse(waitingSince);
  return (
    state === "waiting" &&
    wait >= LONG_WAIT && [
      "late",
      `${name} has waited ${span(wait)} to start`,
      blockedBy.length > 0 ? `It is held up by ${names(blockedBy)}.` : "",
    ]
  );
}
