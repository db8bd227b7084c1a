// How far back the timeline looks. It looks half as far ahead, so the widest range shows the forecast's whole day.

import { byId, html } from "./dom.js";
import { DAY, HOUR, MINUTE, SECOND, span } from "./format.js";

const RANGES = [30 * SECOND, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, 2 * DAY];
const NARROW = 700;

let chosen = null;

export function onRangeChange(callback) {
  const buttons = RANGES.map((range) => html("button", { type: "button", value: range }, span(range)));
  byId("ranges").append(...buttons);
  buttons.forEach((button, index) =>
    button.addEventListener("click", () => {
      choose(RANGES[index]);
      callback();
    }),
  );
}

/** Until the user picks one, it is the shortest range that showed something of the worst task when the page opened. */
export function rangeFor(tasks, now, width) {
  if (chosen === null && tasks.length > 0) {
    const [{ misses, runs, nextFires }] = tasks;
    const latest = misses.at(-1) ?? runs.at(-1);
    const needed = latest ? now - latest.to : 2 * (Date.parse(nextFires[0]) - now) || 0;
    choose(RANGES.find((range) => range > needed && (width < NARROW || range >= MINUTE)) ?? RANGES.at(-1));
  }
  return chosen ?? MINUTE;
}

function choose(range) {
  chosen = range;
  for (const button of byId("ranges").children) {
    button.ariaPressed = Number(button.value) === range;
  }
}
