// What concerns many tasks at once: a banner while everything is paused or this replica drains, and behind one click
// the replicas and the groups.

import { fleetButton } from "./actions.js";
import { byId, html, setChildren, setText } from "./dom.js";
import { count, names, number } from "./format.js";
import { pauseWords } from "./task.js";

const FEW = 4;

export function drawFleet(reading, now) {
  const { paused, draining, runningHere, groups, replicas = [], place } = reading;
  const firesWords = paused?.fires === "hold" ? "Fires are held, and made up for afterwards." : "Fires are skipped.";
  const drainWords =
    runningHere > 0 ? `${count(runningHere, "cluster run")} to go.` : "It is idle, and can be stopped.";
  setChildren(
    byId("banners"),
    paused && banner("Everything is paused.", `${firesWords} ${pauseWords(reading, now)}`, fleetButton("resumeAll")),
    draining && banner("This replica is draining.", drainWords, fleetButton("undrain")),
  );
  setChildren(byId("pause-all"), !paused && fleetButton("pauseAll"));

  const parts = [replicas[0] && count(replicas.length, "replica"), groups[0] && count(groups.length, "group")];
  byId("fleet").hidden = Boolean(place.task) || !parts.some(Boolean);
  setText(byId("fleet-title"), parts.filter(Boolean).join(" and "));
  setChildren(byId("fleet-replicas"), ...replicas.map((replica) => replicaLine(replica, reading)));
  setChildren(byId("fleet-groups"), ...groups.map((group) => groupLine(group, now)));
}

const banner = (title, detail, button) =>
  html("p", { class: "banner" }, html("span", {}, html("b", {}, title), ` ${detail}`), button);

const line = (title, notes, button) =>
  html(
    "li",
    {},
    html("span", {}, html("b", {}, title), ...notes.filter(Boolean).map((note) => html("small", {}, note))),
    button,
  );

function replicaLine(replica, reading) {
  const { name, self, runs } = replica;
  // The list of replicas is as old as the last heartbeat, and a replica knows better of itself.
  const { draining } = self ? reading : replica;
  const running = reading.lanes.filter((task) => task.running?.replica === name).map((task) => task.name);
  const allRuns = html("details", {}, html("summary", {}, `Runs ${count(runs.length, "task")}`), runs.join(", "));
  return line(
    [name, self && "this one", draining && "draining"].filter(Boolean).join(" · "),
    [
      running.length > 0 && `Now running ${names(running)}`,
      runs.length > FEW ? allRuns : `Runs ${runs.join(", ") || "no task"}`,
    ],
    self && fleetButton(draining ? "undrain" : "drain"),
  );
}

function groupLine(group, now) {
  const { name, limit, holders, waiting, paused } = group;
  return line(
    `Group ${name} · ${number(holders.length)} of ${count(limit, "place")} taken`,
    [
      holders.length > 0 && `Held by ${holders.join(", ")}`,
      waiting.length > 0 && `Waiting: ${waiting.join(", ")}`,
      paused && pauseWords(group, now),
    ],
    fleetButton(paused ? "resumeAll" : "pauseAll", name),
  );
}
