// Places a lane's labels where they touch neither each other nor an edge.

import { svg } from "./dom.js";

/** Wide enough for the distance that the timeline slides between two readings. */
const EDGE = 10;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;

export const widthOf = (text) => ruler.measureText(text).width;

export const fitting = (wordings, barWidth) => wordings.find((text) => text && widthOf(text) + 14 < barWidth);

export class Labels {
  #view;
  #baselines;
  #placed = [];

  constructor(view, top, bottom) {
    this.#view = view;
    this.#baselines = { above: top - 7, below: bottom + 21 };
  }

  /** Centres the first of the wordings that collides with no other label, keeping it on its side of the now line. */
  place(wordings, left, right, { row = "above", gap = 12, ahead = false } = {}) {
    const { nowX, width: whole } = this.#view;
    const [least, most] = ahead ? [nowX + EDGE, whole - 4] : [EDGE, nowX - 6];
    for (const text of wordings) {
      const width = widthOf(text);
      const x = Math.max(least, Math.min((left + right - width) / 2, most - width));
      const collides = (other) => other.row === row && x < other.end + gap && other.x < x + width + gap;
      if (x + width <= most && !this.#placed.some(collides)) {
        this.#placed.push({ row, x, end: x + width });
        return svg("text", { x, y: this.#baselines[row] }, text);
      }
    }
    return null;
  }
}
