// One task's view. Each panel is a function from the task to its content, and is hidden where that is nothing.

import { ALL_ACTIONS, canSteer, drawButtons } from "./actions.js";
import { keysLink, linkTo, taskLink } from "./address.js";
import { taskAddress } from "./api.js";
import { byId, html, setChildren, setText } from "./dom.js";
import { drawDurations } from "./durations.js";
import { factsOf, settingsOf } from "./facts.js";
import { between, cause, clock, number, toSeconds, toWeekday } from "./format.js";
import { worstStretches } from "./history.js";
import { zoomTo } from "./period.js";
import { runsPanel } from "./runs.js";
import { errorPanel, runningPanel } from "./stacks.js";
import { stateOf, traitsOf } from "./task.js";

const LISTED = 10;

const PANELS = {
  running: runningPanel,
  error: errorPanel,
  stretches: stretchesPanel,
  runs: runsPanel,
  actions: actionsPanel,
  facts: (task, now) => [definitions(factsOf(task, now))],
  fires: firesPanel,
  settings: (task) => [definitions(settingsOf(task))],
};

/** The address may name no task, or one that there is not. */
export function drawTaskView(reading, period, now) {
  const [name, task] = [reading.place.task, reading.tasks[0]];
  byId("task-head").hidden = !name;
  byId("task-view").hidden = byId("task-tools").hidden = !name || !task;
  setText(byId("task-name"), name ?? "");
  byId("back").href = taskLink("");
  if (!name || !task) {
    return;
  }
  const { words, tone } = stateOf(task);
  byId("task-state").dataset.tone = tone;
  setText(byId("task-state").firstChild, [words, ...traitsOf(task)].join(" · "));
  byId("task-json").href = taskAddress(name);
  byId("task-keys").hidden = !task.keyed && !task.keyOf;
  byId("task-keys").href = keysLink(task.keyOf ?? name);
  drawButtons(byId("task-buttons"), task, ALL_ACTIONS);
  for (const [id, panel] of Object.entries(PANELS)) {
    const content = panel(task, now, reading);
    byId(`panel-${id}`).hidden = !content;
    setChildren(byId(`panel-${id}`).lastElementChild, ...(content || []));
  }
  drawDurations(task, period, now);
}

function definitions(entries) {
  const pair = ([term, value, note]) => [html("dt", {}, term), html("dd", {}, value, note && html("small", {}, note))];
  return html("dl", {}, ...entries.flatMap(pair));
}

const list = (entries) => entries.length > 0 && [html("ol", {}, ...entries)];

const entry = (main, note, tone = "", ...tools) =>
  html("li", { "data-tone": tone }, html("span", {}, html("b", {}, main), html("small", {}, note)), ...tools);

function firesPanel({ nextFires }) {
  return list(
    nextFires.map(Date.parse).map((time) => html("li", {}, html("span", {}, toWeekday(time)), toSeconds(time))),
  );
}

function stretchesPanel(task, now) {
  const replay = ({ key, from }) => ({
    type: "button",
    "aria-label": `Replay the fires from ${clock(from, now)}`,
    "data-name": `replay ${key}`,
    "data-action": "replay",
    "data-task": task.name,
    "data-stretch": key,
  });
  const line = (miss) =>
    entry(
      `${number(miss.count)} ${miss.reason}, ${between(miss.from, miss.to, now)}`,
      `Because ${cause(miss)}`,
      "",
      html("a", { href: linkTo(zoomTo(miss)), "data-name": `zoom ${miss.key}` }, "Zoom"),
      canSteer(task, "replay") && !task.keyed && html("button", replay(miss), "Replay"),
    );
  return list(worstStretches([task]).slice(0, LISTED).map(line));
}

function actionsPanel({ actions = [] }, now) {
  const line = ({ action, detail = "", by, at }) =>
    entry(`${action} ${detail}`, `${clock(Date.parse(at), now)}, ${by}`);
  return list(actions.toReversed().map(line));
}
