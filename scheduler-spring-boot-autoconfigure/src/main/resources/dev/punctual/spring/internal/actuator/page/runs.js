// A task's run log: a page of it, all runs or the failed ones. The server is asked again only when a run has ended.

import { linkTo } from "./address.js";
import { readTask } from "./api.js";
import { html } from "./dom.js";
import { clock, hasFailed, millis, number, OUTCOMES, SECOND, span } from "./format.js";
import { askerWords } from "./task.js";

const PAGE_SIZE = 10;

/** The server keeps no run for longer than its retention, whatever is asked for. */
const ALL_THAT_IS_KEPT = "3650d";

let latest = null;

const pageOf = ({ runsPage }) => Math.min(Math.max(parseInt(runsPage, 10) || 1, 1), 1e6);

/** A keyed method has no log of its own, and none can be read in an outage. The recent runs stand in then. */
export async function readRuns(task, place) {
  const query = {
    runs: ALL_THAT_IS_KEPT,
    outcome: place.runs === "failed" ? "failed" : "",
    page: pageOf(place) - 1,
    size: PAGE_SIZE,
  };
  const question = JSON.stringify([task.name, query, task.recentRuns]);
  if (latest?.question !== question && !task.keyed) {
    const answer = await readTask(task.name, query).catch(() => null);
    latest = answer && { question, runs: answer.runs, total: answer.runsTotal };
  }
  if (latest?.question === question) {
    return latest;
  }
  const runs = task.recentRuns.filter((run) => !query.outcome || hasFailed(run)).toReversed();
  return { runs: runs.slice(query.page * PAGE_SIZE).slice(0, PAGE_SIZE), total: runs.length, isPart: true };
}

export function runsPanel({ recentRuns }, now, { runLog: { runs, total, isPart }, place }) {
  if (recentRuns.length === 0) {
    return null;
  }
  const page = pageOf(place);
  const skipped = (page - 1) * PAGE_SIZE;
  const link = (words, changes, isCurrent = false) =>
    html("a", { href: linkTo(changes), "data-name": words, "aria-current": isCurrent }, words);
  const position = `${number(skipped + 1)}–${number(skipped + runs.length)} of ${number(total)}`;
  return [
    html(
      "nav",
      { "aria-label": "Runs" },
      link("All", { runs: "", runsPage: "" }, place.runs !== "failed"),
      link("Failed", { runs: "failed", runsPage: "" }, place.runs === "failed"),
      html("span", {}, `${runs.length > 0 ? position : "None"}${isPart ? " among the latest" : ""}`),
      page > 1 && link("‹ Newer", { runsPage: page > 2 && page - 1 }),
      skipped + runs.length < total && link("Older ›", { runsPage: page + 1 }),
    ),
    html("ol", {}, ...runs.map((run) => line(run, now))),
  ];
}

function line({ due, start, duration, outcome, manual, by, attempts, replica, note, error }, now) {
  const isAnotherTime = Math.abs(Date.parse(start) - Date.parse(due)) >= SECOND;
  const facts = [
    clock(Date.parse(start), now),
    isAnotherTime && `due ${clock(Date.parse(due), now)}`,
    manual && (by ? `requested ${askerWords(by)}` : "on request"),
    attempts > 1 && `${attempts} attempts`,
    replica && `on ${replica}`,
  ];
  return html(
    "li",
    { "data-tone": outcome },
    html(
      "span",
      {},
      html("b", {}, `${OUTCOMES[outcome]} in ${span(millis(duration))}`),
      html("small", {}, facts.filter(Boolean).join(", ")),
    ),
    note && html("p", { class: "message" }, note),
    error && html("p", { class: "message failure" }, error.message ?? error.type),
  );
}
