// The form for running past fires again. It offers only fires that there were, so nothing has to be guessed.

import { readTask } from "./api.js";
import { html } from "./dom.js";
import { between, clock, count, hasFailed, number, OUTCOMES } from "./format.js";

/** The server takes 1,000 at once, and the fires of a cron need not be evenly spread. */
const MOST_FIRES = 1000;
const PART_OF_A_STRETCH = 500;
const LISTED = 10;

export function replayForm(task, now, { stretch }) {
  const chosen = task.stretches.find(({ key }) => key === stretch);
  const misses = chosen ? [chosen] : task.stretches.toReversed();
  const runs = chosen ? [] : task.recentRuns.filter((run) => !run.manual).toReversed();
  return {
    question: [
      chosen ? `The stretch has ${count(chosen.count, "fire")}.` : "",
      "Each fire runs once and in order. Runs cannot be taken back.",
    ].join(" "),
    fields: "replay-fields",
    prepare({ fires, from, confirm }) {
      const looked = group("", []);
      fires.append(
        looked,
        group("Missed", misses.flatMap((miss) => optionsOf(miss, now))),
        group("Failed", runs.filter(hasFailed).map((run) => optionOf(run, now))),
        group("Ran", runs.filter((run) => !hasFailed(run)).map((run) => optionOf(run, now))),
      );
      const chooseFirst = () => {
        fires.selectedIndex = 0;
        confirm.disabled = fires.options.length === 0;
      };
      from.addEventListener("change", async () => {
        const asked = from.value;
        const options = asked ? await firesFrom(task, new Date(asked), now) : [];
        if (from.value === asked && from.isConnected) {
          looked.label = asked && (options.length > 0 ? "From then" : "No fire since then is known");
          looked.replaceChildren(...options);
          looked.hidden = !asked;
          chooseFirst();
        }
      });
      chooseFirst();
    },
    request: ({ fires }) => JSON.parse(fires.value),
  };
}

function group(label, options) {
  const element = html("optgroup", { label }, ...options);
  element.hidden = options.length === 0;
  return element;
}

const option = (words, due, until) => html("option", { value: JSON.stringify({ due, until }) }, words);

const optionOf = ({ due, outcome }, now) =>
  option(`${clock(Date.parse(due), now)}, ${OUTCOMES[outcome].toLowerCase()}`, due);

function optionsOf({ first, last, from, to, count: fires }, now) {
  if (fires === 1) {
    return [option(clock(from, now), first)];
  }
  const end = fires > MOST_FIRES ? from + ((to - from) * PART_OF_A_STRETCH) / fires : to;
  return [
    end === to
      ? option(`All ${number(fires)}, ${between(from, to, now)}`, first, last)
      : option(`The first of ${number(fires)}, ${between(from, end, now)}`, first, new Date(end).toISOString()),
    option(`Only the first, ${clock(from, now)}`, first),
    option(`Only the last, ${clock(to, now)}`, last),
  ];
}

async function firesFrom(task, start, now) {
  const from = new Date(start - 1).toISOString();
  const { nextFires = [] } = await readTask(task.name, { from }).catch(() => ({}));
  const past = nextFires.filter((fire) => Date.parse(fire) <= now).slice(0, LISTED);
  const all = past.length > 1 ? [option(`All ${past.length} of these`, past[0], past.at(-1))] : [];
  return [...past.map((fire) => option(clock(Date.parse(fire), now), fire)), ...all];
}
