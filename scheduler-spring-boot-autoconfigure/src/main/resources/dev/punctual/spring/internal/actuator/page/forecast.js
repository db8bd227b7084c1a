// The forecast under the timeline, and its question: what if the pool had another size?

import { hasForecast, readForecast } from "./api.js";
import { byId, html, setText } from "./dom.js";
import { count, number } from "./format.js";
import { poll } from "./poll.js";

const INTERVAL = 20_000;

const poolInput = byId("pool-size");

let actualPoolSize;
let triedPoolSize = null;
let whatIfIsShown = false;

/** Says whether the latest predictions are for a pool that the application does not have. */
export const isWhatIf = () => whatIfIsShown;

/** Calls back with a map from each name to what is predicted of it. Returns a function that asks anew at once. */
export function watchForecast(callback) {
  if (!hasForecast) {
    return () => {};
  }
  const refresh = poll(
    INTERVAL,
    () => readForecast({ horizon: byId("horizon").value, ...(triedPoolSize && { poolSize: triedPoolSize }) }),
    (forecast) => {
      draw(forecast);
      callback(new Map(forecast.tasks.map((task) => [task.name, task])));
    },
    (failure) => {
      drawVerdict("none", "No forecast.", failure.message);
      callback(new Map());
    },
  );
  const tryPoolSize = (size) => {
    poolInput.value = Math.min(Math.max(Math.round(size) || 1, poolInput.min), poolInput.max);
    triedPoolSize = poolInput.valueAsNumber === actualPoolSize ? null : poolInput.valueAsNumber;
    refresh();
  };
  byId("fewer").addEventListener("click", () => tryPoolSize(poolInput.valueAsNumber - 1));
  byId("more").addEventListener("click", () => tryPoolSize(poolInput.valueAsNumber + 1));
  poolInput.addEventListener("change", () => tryPoolSize(poolInput.valueAsNumber));
  byId("actual-pool").addEventListener("click", () => {
    triedPoolSize = null;
    refresh();
  });
  byId("horizon").addEventListener("change", refresh);
  return refresh;
}

function draw(forecast) {
  whatIfIsShown = triedPoolSize !== null;
  if (!whatIfIsShown) {
    actualPoolSize = forecast.poolSize;
    if (document.activeElement !== poolInput) {
      // Virtual threads with no limit leave the field to its placeholder.
      poolInput.value = actualPoolSize > poolInput.max ? "" : actualPoolSize;
    }
  }
  setText(byId("threads-word"), forecast.poolSize === 1 ? "thread:" : "threads:");
  byId("actual-pool").hidden = triedPoolSize === null;
  byId("assumed").hidden = forecast.assumptions.length === 0;
  byId("assumptions").replaceChildren(...forecast.assumptions.map((assumption) => html("li", {}, assumption)));

  const missed = sum(forecast.tasks, (task) => task.missed);
  const starved = sum(forecast.tasks, (task) => task.missedByReason.starved ?? 0);
  const verb = triedPoolSize === null ? "will" : "would";
  const verdict = `${missed === 0 ? "no fire" : count(missed, "fire")} ${verb} be missed.`;
  drawVerdict(missed === 0 ? "good" : "bad", verdict, advice(forecast, missed, starved));
}

function advice({ recommendedPoolSize, poolSize, tasks }, missed, starved) {
  const unknown = tasks.filter((task) => task.durationSource === "unknown").length;
  return [
    starved > 0 && `With ${count(recommendedPoolSize, "thread")}, none is starved.`,
    missed > starved && `No pool size saves ${starved > 0 ? `${number(missed - starved)} of them` : "them"}.`,
    starved === 0 && triedPoolSize !== null && `To make it so, set scheduling.pool.size=${poolSize}.`,
    missed === 0 && unknown > 0 && `That leaves out ${count(unknown, "task")} of unknown duration.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function drawVerdict(tone, verdict, detail) {
  byId("forecast").hidden = false;
  byId("verdict").dataset.tone = tone;
  byId("verdict").replaceChildren(html("b", {}, verdict), ` ${detail}`);
}

const sum = (tasks, value) => tasks.reduce((total, task) => total + value(task), 0);
