// The timeline: an axis, a lane for each task, and the now line. It is redrawn at each reading, and slides in between.
// What has happened is clipped at the now line, so a run in progress grows as it slides.

import { place, taskLink } from "./address.js";
import { ticks } from "./axis.js";
import { countWords } from "./descriptions.js";
import { byId, html, keyedChildren, setText, svg } from "./dom.js";
import { between, DAY, sum, ZONE } from "./format.js";
import { bucketsIn, worstStretches } from "./history.js";
import { inspect, isHeld } from "./inspector.js";
import { Lane } from "./lane.js";
import { causes, marksOf } from "./marks.js";
import { drawReplicas } from "./replicas.js";
import { shortNames } from "./short-names.js";
import { isOutOfUse, isPaused, scheduleWords, stateOf, traitsOf } from "./task.js";

const AXIS = 34;
const ROOMY_UP_TO = 8;

const frame = byId("timeline");
const plot = byId("plot");

let view;
let sliding = [];
let slidBy = 0;
let order = { names: [] };

/** `forecasts` maps a name to what is predicted of it. */
export function drawTimeline(tasks, forecasts, period, now) {
  if (isHeld()) {
    return;
  }
  frame.classList.toggle("roomy", tasks.length <= ROOMY_UP_TO);
  frame.classList.toggle("wide", period.wide);
  const rows = drawNames(steadied(withBlockersAboveVictims(tasks, forecasts, period)), period);
  view = viewOf(period, now, tasks.length <= ROOMY_UP_TO);
  const middleOffset = parseFloat(getComputedStyle(frame).getPropertyValue("--middle"));
  const middles = new Map(rows.map((row) => [row.dataset.name, row.offsetTop + middleOffset]));
  const lanes = tasks.map(
    (task) => new Lane(task, marksOf(task, forecasts.get(task.name), period, now), view, middles.get(task.name)),
  );
  const marks = lanes.flatMap((lane) => lane.drawn);
  const height = frame.clientHeight;
  const past = svg(
    "g",
    {},
    shadows(marks, middles, period.wide ? "bucket" : "miss"),
    ...lanes.map((lane) => lane.past),
  );
  const future = svg("g", {}, shadows(marks, middles, "predicted"), ...lanes.map((lane) => lane.future));
  const grid = axis(height);
  sliding = period.live ? [past, future, grid] : [];
  slidBy = 0;
  plot.replaceChildren(
    svg("rect", { class: "ahead", x: view.nowX, y: 0, width: view.width - view.nowX, height }),
    grid,
    clipped(0, view.nowX, height, past),
    clipped(view.nowX, view.width - view.nowX, height, future),
    ...lanes.map((lane) => lane.fixed),
    period.live ? nowLine(height) : "",
  );
  setText(byId("zone"), `Times in ${ZONE}`);
  setText(byId("counted"), period.wide ? countedWords(tasks, period, now) : "");
  drawReplicas(marks);
  inspect(marks, now);
}

export function slideTimeline(now) {
  const distance = view && !isHeld() ? view.nowX - view.x(now) : slidBy;
  if (Math.abs(distance - slidBy) >= 0.5) {
    slidBy = distance;
    sliding.forEach((layer) => layer.setAttribute("transform", `translate(${distance})`));
  }
}

/** A live view looks ahead too, but less far at ranges that the forecast does not reach. */
function viewOf({ from, to, range, live }, now, roomy) {
  const { width } = plot.getBoundingClientRect();
  const nowX = live ? Math.round(width * (range < DAY ? 2 / 3 : 0.82)) : width;
  const scale = nowX / range;
  const x = (time) => nowX + (time - to) * scale;
  return { now, nowX, width, scale, roomy, live, x, from, to: to + (width - nowX) / scale };
}

function withBlockersAboveVictims(tasks, forecasts, period) {
  const telling = (victim) =>
    worstStretches([victim], period).find((miss) => miss.blockedBy.length > 0) ?? forecasts.get(victim.name)?.misses[0];
  const blockersOf = (victim) =>
    (telling(victim)?.blockedBy ?? []).flatMap((name) => tasks.filter((task) => task.name === name));
  const victims = tasks.filter((task) => blockersOf(task).length > 0);
  const isPlacedByVictim = (task) =>
    !victims.includes(task) && victims.some((victim) => blockersOf(victim).includes(task));
  return [...new Set(tasks.flatMap((task) => (isPlacedByVictim(task) ? [] : [...blockersOf(task), task])))];
}

/** While the reader stays in one place, lanes keep their order. A new one comes in where it belongs. */
function steadied(wanted) {
  const here = JSON.stringify(place());
  const before = order.place === here ? order.names : [];
  const tasks = before.flatMap((name) => wanted.filter((task) => task.name === name));
  wanted.forEach((task, index) => before.includes(task.name) || tasks.splice(index, 0, task));
  order = { place: here, names: tasks.map((task) => task.name) };
  return tasks;
}

function drawNames(tasks, period) {
  const shorten = shortNames(tasks.map((task) => task.name));
  const rows = keyedChildren(
    byId("lanes"),
    tasks.map((task) => task.name),
    (name) => html("li", { tabindex: 0 }, html("a", { title: name, tabindex: -1 }, name), html("span", {})),
  );
  tasks.forEach((task, index) => {
    const [link, note] = rows[index].children;
    const idle = isPaused(task) || isOutOfUse(task);
    const about =
      period.wide && task.history ? [totalWords(task, period)] : idle ? [] : [scheduleWords(task), ...traitsOf(task)];
    rows[index].classList.toggle("idle", idle);
    link.href = taskLink(task.name);
    setText(link, shorten(task.name));
    setText(
      note,
      task.keyed ? "the latest runs of its keys" : [...(idle ? [stateOf(task).words] : []), ...about].join(" · "),
    );
    note.title = note.textContent;
  });
  return rows;
}

function totalWords(task, period) {
  const total = (name) => [name, sum(bucketsIn(task, period), (bucket) => bucket[name])];
  return countWords(Object.fromEntries(["started", "manualRuns", "failed", "missed", "skipped"].map(total)));
}

/** Counts are of whole buckets, so they may reach past the period. */
function countedWords(tasks, period, now) {
  const buckets = tasks.flatMap((task) => bucketsIn(task, period));
  const from = Math.min(...buckets.map((bucket) => bucket.from));
  const to = Math.max(...buckets.map((bucket) => bucket.to));
  return buckets.length > 0 ? `The lanes count from ${between(from, to, now)}. Click a bar to zoom in.` : "";
}

function clipped(x, width, height, content) {
  return svg("svg", { x, width, height, viewBox: `${x} 0 ${width} ${height}` }, content);
}

/** A run that costs fires casts a shadow onto them, which ties the two lanes together. */
function shadows(marks, middles, kind) {
  const columns = new Map();
  const starved = marks.filter((mark) => mark.kind === kind && (mark.stretches?.[0] ?? mark).reason === "starved");
  for (const miss of starved) {
    for (const run of marks.filter((suspect) => causes(suspect, miss))) {
      const [top, bottom] = [middles.get(run.task.name), middles.get(miss.task.name)].sort((a, b) => a - b);
      const { left, to, until = to } = run.kind === "bucket" ? miss : run;
      const width = Math.max(Math.min(view.x(until), view.width) - left, 2);
      columns.set(`${left} ${top} ${bottom}`, svg("rect", { x: left, y: top, width, height: bottom - top }));
    }
  }
  return svg("g", { class: `shadows of-${kind}` }, ...columns.values());
}

function axis(height) {
  const group = svg("g", { class: "axis" });
  for (const { time, text } of ticks(view.from, view.to, view.scale)) {
    const x = view.x(time);
    const isClear = (!view.live || Math.abs(x - view.nowX - 3) > 52) && x > 36 && x < view.width - 26;
    group.append(svg("path", { d: `M${x} ${AXIS - 5}V${height}` }), svg("text", { x, y: AXIS - 13 }, isClear && text));
  }
  return group;
}

function nowLine(height) {
  return svg(
    "g",
    { class: "now" },
    svg("path", { d: `M${view.nowX} ${AXIS - 8}V${height}` }),
    svg("rect", { x: view.nowX - 21, y: AXIS - 27, width: 42, height: 20, rx: 10 }),
    svg("text", { class: "moving", x: view.nowX, y: AXIS - 13 }, "now"),
    svg("text", { class: "still", x: view.nowX, y: AXIS - 13 }, "held"),
  );
}
