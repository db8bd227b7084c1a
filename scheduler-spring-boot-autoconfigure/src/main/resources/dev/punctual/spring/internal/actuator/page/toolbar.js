// The controls above the timeline. Each changes the address, and the page follows that.

import { amend, go, linkTo, place } from "./address.js";
import { byId, html, setText } from "./dom.js";
import { between, DAY, number, shortDuration, span } from "./format.js";
import { periodEnding, RANGES, WIDEST } from "./period.js";
import { PAGE_SIZE, pageIndex } from "./reading.js";

const search = byId("search");
let shown;

export function drawToolbar(reading, period, now) {
  shown = { period, now };
  const { task, keysOf } = reading.place;
  search.hidden = Boolean(task);
  drawPager(reading);
  byId("keys-of").hidden = !keysOf || Boolean(task);
  byId("keys-of").href = linkTo({ keysOf: "", search: "", page: "" });
  setText(byId("keys-of"), `Keys of ${keysOf} ✕`);
  for (const button of byId("ranges").children) {
    button.ariaPressed = period.live && Number(button.value) === period.range;
  }
  byId("earlier").disabled = period.from <= now - WIDEST;
  byId("later").disabled = period.live;
  byId("zoomed").hidden = period.live;
  setText(byId("period"), between(period.from, period.to, now));
}

function drawPager({ place: shownPlace, tasks, total }) {
  const skipped = pageIndex(shownPlace) * PAGE_SIZE;
  byId("pager").hidden = total <= PAGE_SIZE || Boolean(shownPlace.task);
  byId("previous").disabled = skipped === 0;
  byId("next").disabled = skipped + tasks.length >= total;
  setText(
    byId("position"),
    `${number(skipped + 1)}–${number(skipped + tasks.length)} of ${number(total)}, worst first`,
  );
}

function turn(step) {
  const index = Math.max(pageIndex(place()) + step, 0);
  go({ page: index > 0 && index + 1 });
}

function shift(direction) {
  const { to, range } = shown.period;
  const end = to + (direction * range) / 2;
  go(end < shown.now ? periodEnding(end, range) : { to: "" });
}

/** While the reader types, the address trails the field, and must not be copied back into it. */
function followAddress() {
  if (document.activeElement !== search) {
    search.value = place().search ?? "";
  }
}

for (const range of RANGES.keys()) {
  const button = html("button", { type: "button", value: range }, range === DAY ? "24 h" : span(range));
  button.addEventListener("click", () => go({ range: shortDuration(range), to: "" }));
  byId("ranges").append(button);
}
byId("earlier").addEventListener("click", () => shift(-1));
byId("later").addEventListener("click", () => shift(1));
byId("back-to-now").addEventListener("click", () => go({ range: "", to: "" }));
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
search.addEventListener("input", () => amend({ search: search.value.trim(), page: "" }));
addEventListener("hashchange", followAddress);
followAddress();
