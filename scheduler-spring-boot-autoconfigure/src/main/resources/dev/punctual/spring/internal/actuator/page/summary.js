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
export function drawHeadline(tasks, forecasts, now, whole) {
  const inUse = tasks.filter((task) => !["disabled", "finished"].includes(task.state));
  const foreseen = (task) => aboutToMiss(task, forecasts.get(task.name), now);
  const findings = [silent, failing, missing, waiting, foreseen, paused].flatMap((finding) =>
    inUse.map((task) => finding(task, now)),
  );
  const [tone, title, detail] = findings.find(Boolean) ?? nothingWrong(tasks, whole);
  byId("headline").dataset.tone = tone;
  setText(byId("headline-title"), title);
  setText(byId("headline-cause"), detail);
}

function nothingWrong(tasks, whole) {
  if (tasks.length === 0) {
    return ["none", "Nothing to show", "Try a shorter part of the name."];
  }
  return ["good", whole ? "All is well" : "These tasks are well", "None in use is failing, or has missed a fire."];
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

function aboutToMiss({ name }, forecast, now) {
  const miss = forecast?.misses.find((stretch) => Date.parse(stretch.last) > now);
  return (
    miss && [
      "late",
      `${name} is forecast to miss ${count(forecast.missed, "fire")}`,
      `In the forecast, ${cause(miss)} at ${clock(Date.parse(miss.first), now)}.`,
    ]
  );
}

function paused({ name, state, fires }) {
  return state === "paused" && ["late", `${name} is paused`, `It has skipped ${count(fires.skipped, "fire")}.`];
}
