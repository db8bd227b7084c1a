// The figures in the masthead: the main pool and its queue, then each named pool.

import { byId, html, setChildren } from "./dom.js";
import { millis, number } from "./format.js";

const LONG_WAIT = 2000;

export function drawFigures({ watchingOnly, pool, pools, queue }) {
  const main = [
    figure(pool.virtualThreads ? "Virtual threads busy" : "Threads busy", busy(pool)),
    figure("Queued", number(queue.depth)),
    figure("Waiting", number(queue.overdue), lateness(queue)),
  ];
  byId("figures").hidden = false;
  setChildren(
    byId("figures"),
    ...(watchingOnly ? [] : main),
    ...pools.map((named) => figure(`Pool ${named.name}`, `${busy(named)} busy`, lateness(named.queue))),
  );
}

/** A pool that grows is measured by the threads that it has, and not by a limit that it may never reach. */
function busy({ active, size, configuredSize = 0, maxSize, virtualThreads }) {
  const threads = virtualThreads ? maxSize : Math.max(size, configuredSize);
  return threads ? `${number(active)} of ${number(threads)}` : number(active);
}

const lateness = ({ lag }) => (millis(lag) >= LONG_WAIT ? "late" : "");

const figure = (name, value, tone = "") =>
  html("div", {}, html("dt", {}, name), html("dd", { "data-tone": tone }, value));
