// The panels of a task's view that show code: why it failed, and where its run is now.

import { html } from "./dom.js";
import { clock } from "./format.js";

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

export function runningPanel({ running }, now) {
  if (!running) {
    return null;
  }
  const { start, attempt, replica, thread, stack } = running;
  const facts = [
    `Since ${clock(Date.parse(start), now)}`,
    attempt > 1 && `attempt ${attempt}`,
    replica && `on replica ${replica}`,
    thread && `in thread ${thread}`,
  ];
  return [
    html("p", {}, facts.filter(Boolean).join(", ")),
    frames(stack) ||
      html("p", { class: "note" }, replica ? "Its stack is on that replica's page." : "Its stack is not known."),
  ];
}

const frames = (stack = []) => stack.length > 0 && html("pre", {}, stack.join("\n"));
