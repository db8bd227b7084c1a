// The forecast under the timeline, and its question: what if the pool had another size?

import { hasForecast, readForecast } from "./api.js";
import { byId, html, setChildren, setText } from "./dom.js";
import { count, MINUTE, number, SECOND, sum } from "./format.js";
import { poll } from "./poll.js";

const INTERVAL = 20 * SECOND;
const RETRY = 3 * SECOND;
const OUT_OF_DATE = 5 * MINUTE;
const WORST_TASKS = 100;

const poolInput = byId("pool-size");

let reading = null;
let latest = null;
let failure = null;
let triedPoolSize = null;
let askNow = () => {};

export const refreshForecast = () => askNow();

/** `predictions` maps a name to what is predicted of it. `whatIf` is their pool size, unless that is the real one. */
export function forecastState() {
  return {
    predictions: new Map(latest?.tasks.map((task) => [task.name, task])),
    whatIf: latest?.tried,
    madeAt: Date.parse(latest?.from),
    outOfDate: isOutOfDate(),
    pending: hasForecast && latest === null && failure === null,
    failure,
  };
}

const isOutOfDate = () => Math.abs(Date.parse(reading?.now) - Date.parse(latest?.from)) > OUT_OF_DATE;

/** Renews the forecast when the server has restarted, its clock has jumped, or tasks are shown that it left out. */
export function followReading(next) {
  const before = reading;
  const wasOutOfDate = isOutOfDate();
  reading = next;
  const restarted = before !== null && before.instance !== next.instance;
  if (restarted) {
    [latest, failure, triedPoolSize] = [null, null, null];
    byId("forecast").hidden = true;
  }
  const hasNewLane = next.lanes.some(({ name }) => !before?.lanes.some((lane) => lane.name === name));
  if (restarted || (isOutOfDate() && !wasOutOfDate) || (latest && hasNewLane && leftOut(latest).length > 0)) {
    askNow();
  }
  drawPool();
}

const leftOut = ({ tasks }) =>
  (reading?.lanes ?? []).map((lane) => lane.name).filter((name) => !tasks.some((task) => task.name === name));

async function ask() {
  const query = { horizon: byId("horizon").value, poolSize: triedPoolSize };
  const forecast = await readForecast({ ...query, sort: "worst", size: WORST_TASKS });
  const names = forecast.total > forecast.tasks.length ? leftOut(forecast).join(",") : "";
  const others = names ? (await readForecast({ ...query, names })).tasks : [];
  return { ...forecast, tasks: [...forecast.tasks, ...others], tried: query.poolSize };
}

/** Calls back whenever the state has changed. */
export function watchForecast(callback) {
  if (!hasForecast) {
    return;
  }
  const settle = (forecast, cause) => {
    [latest, failure] = [forecast, cause];
    draw();
    callback();
    return isOutOfDate() || [0, 429].includes(cause?.status) ? RETRY : undefined;
  };
  askNow = poll(
    INTERVAL,
    ask,
    (forecast) => settle(forecast, null),
    (cause) => settle(null, cause),
  );
  byId("fewer").addEventListener("click", () => tryPoolSize(poolInput.valueAsNumber - 1));
  byId("more").addEventListener("click", () => tryPoolSize(poolInput.valueAsNumber + 1));
  poolInput.addEventListener("change", () => tryPoolSize(poolInput.valueAsNumber));
  byId("fixed-pool").addEventListener("click", () => tryPoolSize(latest?.recommendedPoolSize));
  byId("actual-pool").addEventListener("click", () => {
    triedPoolSize = null;
    askNow();
  });
  byId("horizon").addEventListener("change", askNow);
}

function tryPoolSize(size) {
  poolInput.value = Math.min(Math.max(Math.round(size) || 1, poolInput.min), poolInput.max);
  triedPoolSize = poolInput.valueAsNumber === fixedSize() ? null : poolInput.valueAsNumber;
  askNow();
}

/** The real pool's size, unless it has none because it grows. */
function fixedSize() {
  const { configuredSize, maxSize } = reading?.pool ?? {};
  return (configuredSize ?? maxSize) === maxSize ? maxSize : undefined;
}

function drawPool() {
  const isUnused = Boolean(reading?.watchingOnly);
  const size = triedPoolSize ?? (isUnused ? undefined : fixedSize());
  const { maxSize, virtualThreads } = reading?.pool ?? {};
  const growing = virtualThreads ? "a virtual thread for each run:" : "a pool that grows as needed:";
  byId("stepper").hidden = !size;
  byId("fixed-pool").hidden = Boolean(size) || isUnused;
  byId("actual-pool").hidden = triedPoolSize === null;
  byId("threads-word").title = !size && !isUnused && maxSize ? `Up to ${count(maxSize, "thread")}` : "";
  setText(
    byId("threads-word"),
    size ? `thread${size === 1 ? "" : "s"}:` : isUnused ? "the application's own schedulers:" : growing,
  );
  if (size && document.activeElement !== poolInput) {
    poolInput.value = size;
  }
}

function draw() {
  const assumptions = latest?.assumptions ?? [];
  drawPool();
  byId("forecast").hidden = false;
  byId("assumed").hidden = assumptions.length === 0;
  setChildren(byId("assumptions"), ...assumptions.map((assumption) => html("li", {}, assumption)));
  const [tone, verdict, detail] = latest ? verdictOn(latest) : ["none", "No forecast.", failure.message];
  byId("verdict").dataset.tone = tone;
  setChildren(byId("verdict"), html("b", {}, verdict), ` ${detail}`);
}

function verdictOn(forecast) {
  const { missed, tried } = forecast;
  const verdict = `${missed === 0 ? "no fire" : count(missed, "fire")} ${tried ? "would" : "will"} be missed.`;
  return [missed === 0 ? "good" : "bad", verdict, advice(forecast).filter(Boolean).join(" ")];
}

function advice({ missed, tried, recommendedPoolSize, poolSize, pools, tasks }) {
  const unknown = tasks.filter((task) => task.durationSource === "unknown").length;
  const starved = sum(tasks, (task) => task.missedByReason.starved ?? 0);
  const incurable = sum(tasks, (task) => task.missed) - starved;
  const small = pools.filter((pool) => pool.recommendedSize > pool.size);
  const isMainSmall = recommendedPoolSize > poolSize;
  return [
    isMainSmall &&
      `With ${count(recommendedPoolSize, "thread")}, none is starved${small.length > 0 ? " in the main pool" : ""}.`,
    ...small.map(
      (pool) => `${pool.watched ? "Scheduler" : "Pool"} ${pool.name} needs ${count(pool.recommendedSize, "thread")}.`,
    ),
    incurable > 0 && `No pool size saves ${incurable < missed ? `${number(incurable)} of them` : "them"}.`,
    tried && !isMainSmall && `To make it so, set scheduling.pool.size=${poolSize}.`,
    missed === 0 && unknown > 0 && `That leaves out ${count(unknown, "task")} of unknown duration.`,
  ];
}
