// What keeps the page from knowing how things stand. The summary says these, where it might else say that all is well.

import { clock, count, names } from "./format.js";

export function doubtsAboutReading({ failure, stale, reading, forecast, now }) {
  const at = (instant) => clock(Date.parse(instant), now);
  const age = reading ? `What you see is from ${at(reading.now)}. ` : "";
  const { cluster, state } = reading ?? {};
  return [
    failure && { tone: "bad", title: titleOf(failure), detail: `${explain(failure)}${age}The page keeps trying.` },
    !failure && stale && { tone: "late", title: "The application has not answered lately", detail: age },
    cluster?.database === "down" && {
      tone: "bad",
      title: "The cluster's database is out of reach",
      detail: [
        cluster.readAt
          ? `Cluster tasks are shown as they were at ${at(cluster.readAt)}.`
          : "Nothing is known of cluster tasks.",
        "This replica starts none of them.",
        cluster.error ?? "",
      ].join(" "),
    },
    state?.error && { tone: "bad", title: "The state directory cannot be written", detail: state.error },
    forecast?.whatIf && {
      tone: "late",
      title: `You are looking at a what-if with ${count(forecast.whatIf, "thread")}`,
      detail: "The forecast is not for the real pool, and nothing has been changed.",
    },
  ].filter(Boolean);
}

function titleOf({ status }) {
  const titles = {
    0: "The application does not answer",
    401: "You are signed out",
    403: "You may not read the tasks",
    503: "The application cannot read its tasks",
  };
  return titles[status] ?? "The tasks cannot be read";
}

function explain({ status, message }) {
  return { 0: "", 401: "Reload the page to sign in again. " }[status] ?? `${message} `;
}

export function doubtsAboutForecast({ failure, reading, forecast, now }) {
  if (failure) {
    return [];
  }
  if (forecast.failure) {
    return [{ tone: "late", title: "There is no forecast", detail: forecast.failure.message }];
  }
  const detail = forecast.outOfDate && `It was made at ${clock(forecast.madeAt, now)}.`;
  if (detail) {
    return [{ tone: "late", title: "The forecast is out of date", detail }];
  }
  const { task } = reading.place;
  const foreseen = [...forecast.predictions.values()].filter(({ name }) => !forecast.whatIf && (!task || name === task));
  return foreseen.flatMap((prediction) => aboutToMiss(prediction, now)).slice(0, 1);
}

function aboutToMiss({ name, missed, misses }, now) {
  const miss = misses.find((stretch) => Date.parse(stretch.last) > now);
  if (!miss) {
    return [];
  }
  const why = miss.blockedBy.length > 0 ? `blocked by ${names(miss.blockedBy)}` : `as ${miss.reason}`;
  const detail = `The first is at ${clock(Date.parse(miss.first), now)}, ${why}.`;
  return [{ tone: "late", title: `${name} is forecast to miss ${count(missed, "fire")}`, detail }];
}
