// The ticks of a time axis, at round times of the browser's zone.

import { DAY, HOUR, MINUTE, SECOND, toDay, toMinutes, toSeconds } from "./format.js";

const LEAST_GAP = 64;
const STEPS = [
  ...[5, 10, 15, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 3, 7, 14].map((days) => days * DAY),
];

/** Returns each tick's `time` and `text`. `scale` is in pixels for a millisecond. */
export function ticks(from, to, scale) {
  const step = STEPS.find((candidate) => candidate * scale >= LEAST_GAP) ?? STEPS.at(-1);
  // The zone's offset may change inside the range, always by a multiple of this, so each instant is asked for its own.
  const stride = step % (15 * MINUTE) === 0 ? 15 * MINUTE : Math.min(step, MINUTE);
  const found = [];
  for (let time = Math.floor(from / stride) * stride; time <= to; time += stride) {
    const local = time - new Date(time).getTimezoneOffset() * MINUTE;
    // The hour that summer time skips can bring two round times too close together.
    const hasRoom = !((time - found.at(-1)?.time) * scale < 0.75 * Math.min(LEAST_GAP, step * scale));
    if (local % step === 0 && hasRoom) {
      found.push({ time, text: step < MINUTE ? toSeconds(time) : local % DAY === 0 ? toDay(time) : toMinutes(time) });
    }
  }
  return found;
}
