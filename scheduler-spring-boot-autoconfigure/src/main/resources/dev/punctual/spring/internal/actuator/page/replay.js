// The form for running past fires again: a stretch of misses, or else the fire of the latest run.

import { count, MINUTE, ZONE } from "./format.js";

const MOST_FIRES = 1000;

export function replayForm(task, now, { stretch }) {
  const miss = task.stretches.find(({ key }) => key === stretch);
  const latest = task.recentRuns.at(-1)?.due ?? new Date(now).toISOString();
  const [first, last] = miss ? [miss.first, miss.last] : [latest, latest];
  // A field shows neither fractions of a second nor which of a repeated hour is meant, so an untouched one is not read.
  const instant = (field, given) => (field.value === field.defaultValue ? given : new Date(field.value).toISOString());
  return {
    question: [
      miss ? `The stretch has ${count(miss.count, "fire")}.` : "",
      miss?.count > MOST_FIRES ? `Narrow it to ${count(MOST_FIRES, "fire")} at most.` : "",
      `Each fire between these times, in ${ZONE}, runs once and in order. Runs cannot be taken back.`,
    ].join(" "),
    fields: "replay-fields",
    prepare({ due, until }) {
      for (const [field, given] of [
        [due, first],
        [until, last],
      ]) {
        field.value = localText(given);
        field.defaultValue = field.value;
      }
    },
    request: ({ due, until }) => ({ due: instant(due, first), until: instant(until, last) }),
  };
}

function localText(instant) {
  const date = new Date(instant);
  return new Date(date - date.getTimezoneOffset() * MINUTE).toISOString().slice(0, 19);
}
