// The server's findings, in words. It has looked at every task and key, so nothing here depends on the tasks shown.

import { linkTo, place, taskLink } from "./address.js";
import { cause, clock, count, during, names, number, span } from "./format.js";
import { zoomTo } from "./period.js";
import { pauseWords, scopeWords } from "./task.js";

/** Each gives a `title` and a `detail`, and perhaps a `tone` or a `link`. */
const WORDS = { store, ended, silent, unattended, failed, missed, stuck, paused, disabled };

/** Returns an item for each finding, worst first. Tasks that share a pause have one between them. */
export function itemsOf({ findings, lanes }, now) {
  const isFirstOfItsPause = (finding) =>
    !finding.paused?.scope || finding === findings.find((other) => other.paused?.scope === finding.paused.scope);
  return findings.filter(isFirstOfItsPause).map((given) => {
    const finding = { ...given, from: Date.parse(given.from), to: Date.parse(given.to) };
    const lane = lanes.find(({ name }) => name === finding.task);
    const opens = finding.task && finding.task !== place().task && !finding.paused?.scope;
    const sort = finding.kind === "missed" ? finding.reason : finding.paused?.scope;
    return {
      likeness: [finding.kind, finding.ongoing, sort, finding.task === place().task].join(),
      tone: finding.ongoing ? "bad" : "late",
      link: opens ? ["Open the task", taskLink(finding.task)] : undefined,
      ...WORDS[finding.kind](finding, now, lane),
    };
  });
}

/** Lets the worst of each kind stand for the others, which are at least so many if the server has left some out. */
export function folded(items, areAll) {
  const alike = (item) => items.filter((other) => other.likeness === item.likeness);
  return items
    .filter((item) => alike(item)[0] === item)
    .map((item) => {
      const others = alike(item).length - 1;
      const more = ` (and ${areAll ? "" : "at least "}${number(others)} more)`;
      return others > 0 ? { ...item, title: item.title + more } : item;
    });
}

const sentence = (text = "") => (text && !/[.!?…]$/.test(text) ? `${text}.` : text);

function store(finding, now) {
  const { task, ongoing, reason, from } = finding;
  const subject = task ? `The state of ${task}` : "The tasks' state";
  return ongoing
    ? { title: `${subject} cannot be read or stored`, detail: `Since ${clock(from, now)}. ${reason}` }
    : { title: `${subject} could not be read or stored ${during(finding, now)}`, detail: `That is over. ${reason}` };
}

function ended({ task, from, reason }, now) {
  return { title: `${task} was ended by a fault`, detail: `At ${clock(from, now)}: ${reason}` };
}

function silent({ task, from, to, ongoing }, now) {
  return ongoing
    ? { title: `${task} has had no success for ${span(to - from)}`, detail: "That is past its max-silence." }
    : {
        title: `${task} had no success for ${span(to - from)} until ${clock(to, now)}`,
        detail: "That was past its max-silence. It has succeeded since.",
      };
}

function unattended({ task }) {
  return { title: `No replica runs ${task}`, detail: "It is on, but each live replica leaves it to others." };
}

function failed(finding, now, lane) {
  const { task, count: runs, reason, ongoing, from, to } = finding;
  const error = reason ? `Its last error: ${reason}` : "";
  if (ongoing) {
    const earlier = runs > 1 ? `${count(runs, "run")} have failed since ${clock(from, now)}. ` : "";
    return { title: `${task} failed at ${clock(to, now)}`, detail: earlier + error };
  }
  if (lane?.keyed) {
    return { title: `A key of ${task} failed at ${clock(to, now)}`, detail: "That key is no longer kept." };
  }
  return {
    title: `${task} had ${runs ? count(runs, "failed run") : "failed runs"} ${during(finding, now)}`,
    detail: `It has succeeded since. ${error}`,
  };
}

function missed(finding, now, lane) {
  const { task, count: fires, reason, ongoing, blockedBy = [] } = finding;
  const lost = `${fires ? count(fires, "fire") : "fires"} ${during(finding, now)}`;
  const state = ongoing ? "No fire has started since." : "That is over.";
  const opened = place().task;
  if (opened !== task && blockedBy.includes(opened)) {
    const others = names(blockedBy.filter((name) => name !== opened));
    return {
      title: `${opened} held up ${task}, which missed ${lost}`,
      detail: `${others ? `So did ${others}. ` : ""}${state}`,
    };
  }
  const why = reason ? `Because ${cause({ ...finding, blockedBy, task: lane })}` : "";
  return {
    title: `${task} missed ${lost}`,
    detail: `${sentence(why)} ${state}`.trim(),
    ...(lane && { link: ["Zoom to it", linkTo(zoomTo(finding))] }),
  };
}

function stuck({ task, from, to, ongoing }, now) {
  return ongoing
    ? { title: `${task} has been running for ${span(to - from)}`, detail: `Since ${clock(from, now)}.`, tone: "late" }
    : {
        title: `${task} ran for ${span(to - from)} from ${clock(from, now)}`,
        detail: "The run has ended. It took ten times its usual length or more, or it had none yet.",
      };
}

function paused(finding, now) {
  const { scope } = finding.paused;
  const title = `${scope ? scopeWords(scope) : finding.task} is paused`;
  return { title, detail: pauseWords(finding, now), tone: "late", isOfEverything: scope === "all" };
}

function disabled({ task }) {
  return { title: `${task} is disabled`, detail: "Its settings switch it off, so it does not fire.", tone: "none" };
}
