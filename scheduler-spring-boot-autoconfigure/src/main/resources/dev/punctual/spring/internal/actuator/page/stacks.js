// The panels of a task's view that show code: why it failed, and where its run is now.

import { html } from "./dom.js";
import { clock, SECOND } from "./format.js";
import { askerWords, ignoredInterrupt, progressWords } from "./task.js";

export function errorPanel({ endedBy, lastError }, now) {
  const failure = endedBy ?? lastError;
  if (!failure) {
    return null;
  }
  return [
    html(
      "p",
      { class: "note" },
      `${endedBy ? "This ended the task at" : "At"} ${clock(Date.parse(failure.time), now)}`,
    ),
    ...thrown(failure, ""),
    ...(failure.causes ?? []).flatMap((cause) => thrown(cause, "Caused by ")),
    frames(failure.stack),
  ];
}

function thrown({ type, message }, prefix) {
  return [
    html("p", { class: "type" }, prefix, html("code", {}, type)),
    message && html("p", { class: "message" }, message),
  ];
}

export function runningPanel(task, now, reading) {
  const { running } = task;
  if (!running) {
    return null;
  }
  const { due, start, attempt, replica, thread, stack, by, note, progress } = running;
  const interrupt = ignoredInterrupt(task, Date.parse(reading.now));
  const facts = [
    `Since ${clock(Date.parse(start), now)}`,
    Math.abs(Date.parse(start) - Date.parse(due)) >= SECOND && `due ${clock(Date.parse(due), now)}`,
    by && `requested ${askerWords(by)}`,
    attempt > 1 && `attempt ${attempt}`,
    replica && `on replica ${replica}`,
    thread && `in thread ${thread}`,
  ];
  return [
    html("p", {}, facts.filter(Boolean).join(", ")),
    progress &&
      html(
        "label",
        { class: "progress" },
        html("progress", { value: progress.done, max: progress.total }),
        progressWords(progress),
      ),
    note && html("p", { class: "message" }, note),
    interrupt &&
      html(
        "p",
        { class: "message failure" },
        `It has ignored the interrupt of ${clock(Date.parse(interrupt.at), now)}, and goes on until its code returns.`,
      ),
    frames(stack) ||
      html("p", { class: "note" }, replica ? "Its stack is on that replica's page." : "Its stack is not known."),
  ];
}

const frames = (stack = []) => stack.length > 0 && html("pre", {}, stack.join("\n"));
