// Explains the mark that is pointed at, tapped or stepped to, and lights up its cause. Meanwhile the timeline is held
// still, so that the mark does not slide away.

import { go } from "./address.js";
import { describe } from "./descriptions.js";
import { byId, html } from "./dom.js";
import { causes } from "./marks.js";
import { zoomTo } from "./period.js";

const TAP_LASTS = 10_000;

const frame = byId("timeline");
const plot = byId("plot");
const tip = byId("tip");

let marks = [];
let drawnAt = 0;
let chosen = null;
let pointerType;
let tapTimer;

export const isHeld = () => chosen !== null;

export function inspect(drawnMarks, now) {
  marks = drawnMarks;
  drawnAt = now;
}

export const release = () => choose(null);

function choose(mark) {
  if (mark === chosen) {
    return;
  }
  clearTimeout(tapTimer);
  chosen = mark;
  frame.classList.toggle("held", mark !== null);
  for (const other of marks) {
    other.element.classList.toggle("chosen", other === mark);
    other.element.classList.toggle("culprit", mark !== null && other !== mark && causes(other, mark));
  }
  const [title, ...lines] = mark ? describe(mark, drawnAt) : [];
  tip.replaceChildren(...(mark ? [html("b", {}, title), ...lines.map((line) => html("span", {}, line))] : []));
  if (mark) {
    place(mark);
  }
}

/** The tip goes beside the mark where it can, since the cause is straight above or below. */
function place(mark) {
  const bounds = frame.getBoundingClientRect();
  const target = mark.element.querySelector(".target").getBoundingClientRect();
  const right = target.left + (mark.right - mark.left) + 24 - bounds.left;
  const left = target.left - tip.offsetWidth - 12 - bounds.left;
  const beside = right + tip.offsetWidth < bounds.width ? right : left;
  const top = beside > 0 ? target.top + (target.height - tip.offsetHeight) / 2 : target.bottom + 8;
  tip.style.left = `${beside > 0 ? beside : (bounds.width - tip.offsetWidth) / 2}px`;
  tip.style.top = `${top - bounds.top}px`;
}

const markAt = (event) => marks.find((mark) => mark.element.contains(event.target)) ?? null;

/** The first step goes to what an operator is most likely after: the latest miss, or else the latest run. */
function step(name, direction) {
  const lane = marks.filter((mark) => mark.task.name === name);
  const latest = (kinds) => lane.findLast((mark) => kinds.includes(mark.kind));
  const first = latest(["miss"]) ?? lane.findLast((mark) => mark.missed > 0) ?? latest(["run", "bucket"]) ?? lane[0];
  const index = lane.indexOf(chosen);
  choose((index < 0 ? first : (lane[index + direction] ?? chosen)) ?? null);
}

function zoom() {
  if (["bucket", "miss"].includes(chosen?.kind)) {
    go(zoomTo(chosen));
  }
}

/** A finger cannot hover, and may only be scrolling. So a first tap explains, for a while, and a second zooms. */
function click(event) {
  const mark = markAt(event);
  if (mark === chosen) {
    zoom();
  } else if (pointerType === "touch") {
    choose(mark);
    tapTimer = setTimeout(release, TAP_LASTS);
  }
}

plot.addEventListener("pointermove", (event) => event.pointerType !== "touch" && choose(markAt(event)));
plot.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && release());
plot.addEventListener("pointercancel", release);
plot.addEventListener("click", click);
document.addEventListener("pointerdown", (event) => {
  pointerType = event.pointerType;
  if (markAt(event) === null) {
    release();
  }
});

byId("lanes").addEventListener("focusout", release);
byId("lanes").addEventListener("keydown", (event) => {
  const lane = event.target.closest("li");
  const act = {
    ArrowLeft: () => step(lane.dataset.name, -1),
    ArrowRight: () => step(lane.dataset.name, 1),
    ArrowUp: () => lane.previousElementSibling?.focus(),
    ArrowDown: () => lane.nextElementSibling?.focus(),
    Enter: () => (chosen ? zoom() : lane.querySelector("a").click()),
    Escape: release,
  }[event.key];
  if (act && !event.altKey && !event.metaKey) {
    event.preventDefault();
    act();
  }
});
