// Draws one lane. Marks are labelled in place wherever there is room, so that the picture needs no legend.

import { svg } from "./dom.js";
import { names, number, OUTCOMES, relative, span } from "./format.js";

const BAR = 22;
const TICK = 4;
const CROSS = 3.5;
const LEAST_TARGET = 10;
const PREVIEWED_FIRES = 10;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
const widthOf = (text) => ruler.measureText(text).width;

const fitting = (wordings, barWidth) => wordings.find((text) => text && widthOf(text) + 14 < barWidth);

const replicas = new Map();

/** A replica's name is too long for a short run, so each gets a letter. */
export function letterOf(replica) {
  if (!replicas.has(replica)) {
    replicas.set(replica, replicas.size < 26 ? String.fromCharCode(65 + replicas.size) : String(replicas.size + 1));
  }
  return replicas.get(replica);
}

export class Lane {
  /** The marks that were drawn, in order of time, each with its `element`. */
  drawn = [];
  past = svg("g", {});
  future = svg("g", {});
  fixed = svg("g", { class: "beyond" });

  #view;
  #middle;
  #labels = [];
  #lastSeen = new Map();

  constructor(task, marks, view, middle) {
    this.#view = view;
    this.#middle = middle;
    // Latest first, and misses before all else: what is drawn first lies on top, and has first claim to a label.
    const visible = marks.filter((mark) => mark.to >= view.from && mark.from <= view.to).reverse();
    for (const kind of ["miss", "predicted", "wait", "run", "fire"]) {
      visible.filter((mark) => mark.kind === kind).forEach((mark) => this.#draw(mark));
    }
    this.#drawEdgesOfKnowledge(task);
    this.#pointBeyondEdges(task);
    this.drawn.sort((left, right) => left.from - right.from);
  }

  #draw(mark) {
    const left = Math.max(this.#view.x(mark.from), -BAR);
    const right = Math.min(this.#view.x(mark.to), this.#view.width + BAR);
    if (this.#isHidden(mark, left)) {
      return;
    }
    const shapes = { run: this.#run, wait: this.#wait, miss: this.#miss, predicted: this.#miss, fire: this.#fire }[
      mark.kind
    ].call(this, mark, left, right);
    if (shapes.length > 0) {
      const ahead = mark.kind === "fire" || mark.kind === "predicted";
      const element = svg(
        "g",
        { class: `mark ${mark.kind} ${mark.outcome ?? mark.task.state}-${mark.kind}` },
        ...shapes,
      );
      (ahead ? this.future : this.past).prepend(element);
      this.drawn.push({ ...mark, element, left, right: ahead ? right : Math.min(right, this.#view.nowX) });
    }
  }

  /** At a wide range, hundreds of like marks fall on one pixel. One stands for them all. */
  #isHidden(mark, left) {
    const look = mark.kind + (mark.outcome ?? "");
    if (this.#lastSeen.get(look) - left < 1.5) {
      return true;
    }
    this.#lastSeen.set(look, left);
    return false;
  }

  #run(run, left, right) {
    const width = Math.max(right - left, TICK);
    const seen = { left: Math.max(left, 0), right: Math.min(left + width, this.#view.nowX) };
    const length = span(Math.min(run.to, this.#view.now) - run.from);
    const verb = { success: "ran", running: "running" }[run.outcome];
    const inside = fitting([verb && `${verb} ${length}`, length], seen.right - seen.left);
    const above = [!verb && OUTCOMES[run.outcome].toLowerCase(), run.replica && letterOf(run.replica)].filter(Boolean);
    return [
      this.#target(left, left + width),
      svg("rect", { class: "bar", x: left, y: this.#middle - BAR / 2, width, height: BAR, rx: Math.min(5, width / 2) }),
      inside && svg("text", { class: "inside", x: seen.left + 8, y: this.#middle + 4 }, inside),
      above.length > 0 && this.#label([above.join(" on ")], left, seen.right, { gap: 2 }),
    ];
  }

  #wait(wait, left, right) {
    const end = Math.min(right, this.#view.nowX);
    if (end - left < TICK) {
      return [];
    }
    const y = this.#middle + BAR / 2 + 5;
    const words = `${wait.to === Infinity ? "waiting" : "waited"} ${span(Math.min(wait.to, this.#view.now) - wait.from)}`;
    return [
      svg("rect", { class: "target", x: left, y: y - 4, width: end - left, height: 12 }),
      svg("path", { class: "line", d: `M${left} ${y}H${right + 2}v-4` }),
      svg("circle", { class: "origin", cx: left, cy: y, r: 2.5 }),
      this.#view.roomy && widthOf(words) < 1.3 * (end - left) && this.#label([words], left, end, { row: "below" }),
    ];
  }

  #miss(miss, left, right) {
    const step = miss.count > 1 ? (this.#view.x(miss.to) - this.#view.x(miss.from)) / (miss.count - 1) : Infinity;
    const dense = step < 3;
    // The late run often starts just after the last lost fire. Nudged aside, the two do not cover each other.
    const margin = dense ? TICK / 2 : Math.min(6, step / 2);
    const box = { x: left - 2 * margin, y: this.#middle - BAR / 2, width: right - left + 2 * margin, height: BAR };
    return [
      this.#target(box.x, right),
      svg("rect", { class: dense ? "band dense" : "band", ...box, rx: Math.min(5, margin) }),
      !dense && svg("path", { class: "crosses", d: this.#crosses(this.#view.x(miss.from) - margin, step, miss.count) }),
      this.#label(this.#wordings(miss), box.x, right, { ahead: miss.kind === "predicted" }),
    ];
  }

  /** Only the latest miss spells out its cause. */
  #wordings(miss) {
    if (miss.kind === "predicted") {
      return [`${number(miss.count)} will be missed`];
    }
    const lost = `${number(miss.count)} missed`;
    const blocked = miss.reason === "starved" && miss.blockedBy.length > 0;
    const why = blocked ? `blocked by ${names(miss.blockedBy)}` : miss.reason;
    return this.drawn.length === 0 ? [`${lost}, ${why}`, lost] : [lost];
  }

  /** A stretch gives its ends and its count, so the fires between are spread evenly. */
  #crosses(first, step, count) {
    const arm = step < 9 ? 0 : CROSS;
    const cross = (x) =>
      `M${x - arm} ${this.#middle - CROSS}l${2 * arm} ${2 * CROSS}m0 ${-2 * CROSS}l${-2 * arm} ${2 * CROSS}`;
    const end = Math.min(count, (this.#view.width + BAR - first) / step);
    let path = cross(first);
    for (let index = Math.max(1, Math.floor(-first / step)); index < end; index++) {
      path += cross(first + index * step);
    }
    return path;
  }

  #fire(fire, left, right) {
    const lasts = right - left > 3 * TICK;
    const length = span(fire.to - fire.from);
    const seenLeft = Math.max(left, this.#view.nowX);
    const inside = fitting([`about ${length}`, length], right - seenLeft);
    return [
      this.#target(left, lasts ? right : left),
      lasts
        ? svg("rect", { class: "outline", x: left, y: this.#middle - BAR / 2, width: right - left, height: BAR, rx: 5 })
        : svg("circle", { class: "outline", cx: left, cy: this.#middle, r: 3.5 }),
      inside && svg("text", { x: seenLeft + 8, y: this.#middle + 4 }, inside),
    ];
  }

  /** Dots stand for the runs that are no longer kept and the fires beyond the preview, which would else look absent. */
  #drawEdgesOfKnowledge(task) {
    const dots = (from, to) => svg("path", { class: "unknown", d: `M${from} ${this.#middle}H${to}` });
    if (task.knownSince > this.#view.from) {
      this.past.prepend(dots(this.#view.x(task.knownSince) - 8, -BAR));
    }
    const last = Date.parse(task.nextFires[PREVIEWED_FIRES - 1]);
    if (last < this.#view.to) {
      this.future.prepend(dots(this.#view.x(last) + 10, this.#view.width + BAR));
    }
  }

  /** A lane with nothing in view says how far off its nearest run and fire are. */
  #pointBeyondEdges(task) {
    const { from, to, now, width } = this.#view;
    const y = this.#middle + 4;
    const last = task.runs.at(-1)?.to;
    const next = Date.parse(task.nextFires[0]);
    if (last < from && !task.running && !(task.misses.at(-1)?.to >= from)) {
      this.fixed.append(svg("text", { x: 12, y }, `‹ last ran ${relative(last, now)}`));
    }
    if (next > to && !task.running) {
      this.fixed.append(svg("text", { x: width - 12, y, "text-anchor": "end" }, `${relative(next, now)} ›`));
    }
  }

  #target(left, right) {
    const width = Math.max(right - left, LEAST_TARGET);
    return svg("rect", {
      class: "target",
      x: (left + right - width) / 2,
      y: this.#middle - BAR / 2 - 3,
      width,
      height: BAR + 4,
    });
  }

  /** Centres the first of the wordings that collides with no other label, keeping it on its side of the now line. */
  #label(wordings, left, right, { row = "above", gap = 12, ahead = false }) {
    const [least, most] = ahead ? [this.#view.nowX + 8, this.#view.width - 4] : [4, this.#view.nowX - 6];
    for (const text of wordings) {
      const width = widthOf(text);
      const x = Math.max(least, Math.min((left + right - width) / 2, most - width));
      const collides = (other) => other.row === row && x < other.end + gap && other.x < x + width + gap;
      if (x + width <= most && !this.#labels.some(collides)) {
        this.#labels.push({ row, x, end: x + width });
        return svg("text", { x, y: this.#middle + (row === "above" ? -BAR / 2 - 7 : BAR / 2 + 21) }, text);
      }
    }
    return null;
  }
}
