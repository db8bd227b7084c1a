// The timeline: an axis, a lane for each task, and the now line two thirds across. It is redrawn at each reading, and
// slides in between. What has happened is clipped at the now line, so a run in progress grows as it slides.

import { byId, html, keyedChildren, setText, svg } from "./dom.js";
import { DAY, HOUR, MINUTE, schedule, SECOND, toDay, toMinutes, toSeconds } from "./format.js";
import { inspect, isHeld } from "./inspector.js";
import { Lane, letterOf } from "./lane.js";
import { causes, marksOf } from "./marks.js";

const AXIS = 34;
const PAST_SHARE = 2 / 3;
const ROOMY_UP_TO = 8;
const TICK_STEPS = [
  ...[5, 10, 15, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12, 24].map((hours) => hours * HOUR),
];

const frame = byId("timeline");
const plot = byId("plot");

let view;
let sliding = [];
let slidBy = 0;

export const plotWidth = () => plot.getBoundingClientRect().width;

/** Draws the tasks, looking `range` back from now. `forecasts` maps a name to what is predicted of it. */
export function drawTimeline(tasks, forecasts, now, range) {
  if (isHeld()) {
    return;
  }
  frame.classList.toggle("roomy", tasks.length <= ROOMY_UP_TO);
  const rows = drawNames(withBlockersAboveVictims(tasks, forecasts));
  view = viewOf(now, range, tasks.length <= ROOMY_UP_TO);
  const middleOffset = parseFloat(getComputedStyle(frame).getPropertyValue("--middle"));
  const middles = new Map(rows.map((row) => [row.dataset.name, row.offsetTop + middleOffset]));
  const lanes = tasks.map(
    (task) => new Lane(task, marksOf(task, forecasts.get(task.name), now), view, middles.get(task.name)),
  );
  const marks = lanes.flatMap((lane) => lane.drawn);
  const height = frame.clientHeight;
  const past = svg("g", {}, shadows(marks, middles, "miss"), ...lanes.map((lane) => lane.past));
  const future = svg("g", {}, shadows(marks, middles, "predicted"), ...lanes.map((lane) => lane.future));
  const ticks = axis(height);
  sliding = [past, future, ticks];
  slidBy = 0;
  plot.replaceChildren(
    svg("rect", { class: "ahead", x: view.nowX, y: 0, width: view.width - view.nowX, height }),
    ticks,
    clipped(0, view.nowX, height, past),
    clipped(view.nowX, view.width - view.nowX, height, future),
    ...lanes.map((lane) => lane.fixed),
    nowLine(height),
  );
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

function viewOf(now, range, roomy) {
  const width = plotWidth();
  const nowX = Math.round(width * PAST_SHARE);
  const scale = nowX / range;
  const x = (time) => nowX + (time - now) * scale;
  return { now, nowX, width, scale, roomy, x, from: now - range, to: now + (width - nowX) / scale };
}

function withBlockersAboveVictims(tasks, forecasts) {
  const telling = (victim) => victim.misses.at(-1) ?? forecasts.get(victim.name)?.misses[0];
  const blockersOf = (victim) => tasks.filter((task) => telling(victim)?.blockedBy.includes(task.name));
  return [...new Set(tasks.flatMap((task) => [...blockersOf(task), task]))];
}

function drawNames(tasks) {
  const rows = keyedChildren(
    byId("lanes"),
    tasks.map((task) => task.name),
    (name) => html("li", { tabindex: 0 }, html("b", { title: name }, name), html("span", {})),
  );
  tasks.forEach((task, index) => {
    const idle = ["paused", "disabled", "finished"].includes(task.state);
    rows[index].classList.toggle("idle", idle);
    setText(rows[index].lastChild, idle ? task.state : schedule(task.schedule).words);
  });
  return rows;
}

function clipped(x, width, height, content) {
  return svg("svg", { x, width, height, viewBox: `${x} 0 ${width} ${height}` }, content);
}

/** A run that costs fires casts a shadow onto them, which ties the two lanes together. */
function shadows(marks, middles, kind) {
  const columns = marks
    .filter((mark) => mark.kind === kind && mark.reason === "starved")
    .flatMap((miss) =>
      marks
        .filter((run) => causes(run, miss))
        .map((run) => {
          const [top, bottom] = [middles.get(run.task.name), middles.get(miss.task.name)].sort((a, b) => a - b);
          const right = Math.min(view.x(run.to), view.width);
          return svg("rect", { x: run.left, y: top, width: Math.max(right - run.left, 0), height: bottom - top });
        }),
    );
  return svg("g", { class: `shadows of-${kind}` }, ...columns);
}

function axis(height) {
  const step = TICK_STEPS.find((candidate) => candidate * view.scale >= 84) ?? DAY;
  const zoneOffset = new Date(view.now).getTimezoneOffset() * MINUTE;
  const group = svg("g", { class: "axis" });
  const first = Math.floor((view.from - zoneOffset) / step) * step + zoneOffset;
  for (let time = first; time < view.to + step; time += step) {
    const x = view.x(time);
    const isMidnight = (time - zoneOffset) % DAY === 0;
    const text = step < MINUTE ? toSeconds(time) : isMidnight ? toDay(time) : toMinutes(time);
    const isClear = Math.abs(x - view.nowX - 6) > 58 && x > 36 && x < view.width - 26;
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

function drawReplicas(marks) {
  const replicas = [...new Set(marks.map((mark) => mark.replica).filter(Boolean))];
  const entries = replicas.map((replica) => html("span", {}, html("b", {}, letterOf(replica)), replica));
  byId("replicas").hidden = replicas.length === 0;
  byId("replicas").replaceChildren("Replicas", ...entries.sort((a, b) => a.textContent.localeCompare(b.textContent)));
}
