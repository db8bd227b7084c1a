// Draws one lane. Marks are labelled in place wherever there is room, so that the picture needs no legend.

import { bucketShapes, streakWordings } from "./bucket.js";
import { svg } from "./dom.js";
import { names, number, OUTCOMES, relative, span } from "./format.js";
import { fitting, Labels, widthOf } from "./labels.js";
import { lettersOf } from "./replicas.js";

const BAR = 22;
const TICK = 4;
const CROSS = 3.5;
const LEAST_TARGET = 10;
const PREVIEWED_FIRES = 10;

function loss(mark) {
  const { count = 0, missed = 0, failed = 0 } = mark.streak ?? mark;
  return count + missed + failed;
}

export class Lane {
  /** The marks that were drawn, in order of time, each with its `element`. */
  drawn = [];
  past = svg("g", {});
  future = svg("g", {});
  fixed = svg("g", { class: "beyond" });

  #view;
  #middle;
  #labels;
  #taken = new Set();

  constructor(task, marks, view, middle) {
    this.#view = view;
    this.#middle = middle;
    this.#labels = new Labels(view, middle - BAR / 2, middle + BAR / 2);
    // What is drawn first lies on top, and has first claim to a label: the greatest loss, and among equals the latest.
    const visible = marks
      .filter((mark) => mark.to >= view.from && mark.from <= view.to)
      .sort((left, right) => loss(right) - loss(left) || right.from - left.from);
    for (const kind of ["miss", "predicted", "wait", "run", "bucket", "fire"]) {
      visible.filter((mark) => mark.kind === kind).forEach((mark) => this.#draw(mark));
    }
    this.#drawUnlistedFires(task);
    this.#pointBeyondEdges(task);
    this.drawn.sort((left, right) => left.from - right.from);
  }

  #draw(mark) {
    const left = Math.max(this.#view.x(mark.from), -BAR);
    const right = Math.min(this.#view.x(mark.until ?? mark.to), this.#view.width + BAR);
    if (this.#isHidden(mark, left, right)) {
      return;
    }
    const painters = {
      run: this.#run,
      wait: this.#wait,
      miss: this.#miss,
      predicted: this.#miss,
      fire: this.#fire,
      bucket: this.#bucket,
    };
    const shapes = painters[mark.kind].call(this, mark, left, right);
    if (shapes.length > 0) {
      const ahead = mark.kind === "fire" || mark.kind === "predicted";
      const variant = mark.kind === "fire" && mark.skipped ? "skipped" : mark.outcome;
      const element = svg("g", { class: `mark ${mark.kind} ${variant ? `${variant}-${mark.kind}` : ""}` }, ...shapes);
      (ahead ? this.future : this.past).prepend(element);
      this.drawn.push({ ...mark, element, left, right: ahead ? right : Math.min(right, this.#view.nowX) });
    }
  }

  /** Hundreds of like marks may fall on one pixel. One stands for them all, unless another is wider. */
  #isHidden(mark, left, right) {
    const spot = `${mark.kind} ${mark.outcome} ${Math.round(left / 1.5)}`;
    const isHidden = this.#taken.has(spot) && right - left < TICK && mark.kind !== "bucket";
    this.#taken.add(spot);
    return isHidden;
  }

  #bucket(bucket, left, right) {
    const end = Math.min(right, this.#view.nowX);
    const box = { x: left, y: this.#middle - BAR / 2, width: end - left, height: BAR };
    const isWorst = this.drawn.every((mark) => mark.kind !== "bucket");
    const wordings = bucket.streak ? streakWordings(bucket, isWorst, this.#view.now) : [];
    const labelEnd = bucket.wide && bucket.streak ? Math.min(this.#view.x(bucket.streak.to), this.#view.nowX) : end;
    const target = this.#target(left, end, loss(bucket) > 0 ? TICK : 0);
    return [target, ...bucketShapes(bucket, box), this.#labels.place(wordings, left, labelEnd)];
  }

  #run(run, left, right) {
    const width = Math.max(right - left, TICK);
    const seen = { left: Math.max(left, 0), right: Math.min(left + width, this.#view.nowX) };
    const length = span(Math.min(run.to, this.#view.now) - run.from);
    const verb = { success: "ran", unknown: "handed over", running: "running" }[run.outcome];
    const inside = fitting([verb && `${verb} ${length}`, length], seen.right - seen.left);
    const above = [!verb && OUTCOMES[run.outcome].toLowerCase(), run.replica && lettersOf(run.replica)].filter(Boolean);
    return [
      this.#target(left, left + width),
      svg("rect", { class: "bar", x: left, y: this.#middle - BAR / 2, width, height: BAR, rx: Math.min(5, width / 2) }),
      inside && svg("text", { class: "inside", x: seen.left + 8, y: this.#middle + 4 }, inside),
      above.length > 0 && this.#labels.place([above.join(" on ")], left, seen.right, { gap: 2 }),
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
      this.#view.roomy &&
        widthOf(words) < 1.3 * (end - left) &&
        this.#labels.place([words], left, end, { row: "below" }),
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
      this.#labels.place(this.#wordings(miss), box.x, right, { ahead: miss.kind === "predicted" }),
    ];
  }

  /** Only the worst miss spells out its cause. */
  #wordings(miss) {
    if (miss.kind === "predicted") {
      return [`${number(miss.count)} will be missed`, `${number(miss.count)} to miss`];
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

  /** Dots stand for the fires beyond the preview, which would else look absent. */
  #drawUnlistedFires(task) {
    const dots = (from, to) => svg("path", { class: "unknown", d: `M${from} ${this.#middle}H${to}` });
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
    if (last < from && !task.running && this.past.childElementCount === 0) {
      this.fixed.append(svg("text", { x: 12, y }, `‹ last ran ${relative(last, now)}`));
    }
    const ahead = next > to && !task.running && fitting([`${relative(next, now)} ›`], width - this.#view.nowX - 2);
    if (ahead) {
      this.fixed.append(svg("text", { x: width - 12, y, "text-anchor": "end" }, ahead));
    }
  }

  #target(left, right, least = LEAST_TARGET) {
    const width = Math.max(right - left, least);
    return svg("rect", {
      class: "target",
      x: (left + right - width) / 2,
      y: this.#middle - BAR / 2 - 3,
      width,
      height: BAR + 4,
    });
  }
}
