// Times are milliseconds throughout the page. This file turns the endpoints' ISO 8601 into them, and them into words.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function millis(isoDuration) {
  const [, hours = 0, minutes = 0, seconds = 0] = /^PT(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?$/.exec(isoDuration);
  return hours * HOUR + minutes * MINUTE + seconds * SECOND;
}

export function span(length) {
  if (length < 1) return "<1 ms";
  if (length < SECOND - 0.5) return `${Math.round(length)} ms`;
  if (length < 10 * SECOND) return `${Math.round(length / 100) / 10} s`;
  const whole = Math.round(length / SECOND) * SECOND;
  if (whole < MINUTE) return `${whole / SECOND} s`;
  if (whole < HOUR) return inTwoUnits(whole, MINUTE, "min", SECOND, "s");
  if (whole < 2 * DAY) return inTwoUnits(whole, HOUR, "h", MINUTE, "min");
  return inTwoUnits(whole, DAY, "d", HOUR, "h");
}

function inTwoUnits(length, large, largeName, small, smallName) {
  const rest = Math.floor((length % large) / small);
  return `${Math.floor(length / large)} ${largeName}${rest ? ` ${rest} ${smallName}` : ""}`;
}

export function relative(time, now) {
  const distance = span(Math.max(SECOND, Math.round(Math.abs(time - now) / SECOND) * SECOND));
  return time > now ? `in ${distance}` : `${distance} ago`;
}

const formatter = (options) => new Intl.DateTimeFormat("en-GB", options).format;
const offsetAt = (time) => new Date(time).getTimezoneOffset() * MINUTE;
const toOffset = formatter({ timeZoneName: "longOffset" });

/** When the clocks go back, an hour's times of day come twice. Those get their offset. */
const withOffsetIfRepeated = (format) => (time) => {
  const shift = offsetAt(time + DAY) - offsetAt(time - DAY);
  const isRepeated = shift > 0 && offsetAt(time - shift) !== offsetAt(time + shift);
  return isRepeated ? `${format(time)} ${/[+-]\d\d:\d\d/.exec(toOffset(time)) ?? "+00:00"}` : format(time);
};

export const toSeconds = withOffsetIfRepeated(formatter({ timeStyle: "medium" }));
export const toMinutes = withOffsetIfRepeated(formatter({ timeStyle: "short" }));
export const toDay = formatter({ day: "numeric", month: "short" });
export const toWeekday = formatter({ weekday: "short", day: "numeric", month: "short", year: "numeric" });
const toDate = formatter({ dateStyle: "medium" });
export const ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The time of day in the browser's zone, after the day unless that is today. */
export function clock(time, now) {
  const day = Math.abs(time - now) > 180 * DAY ? toDate(time) : toDay(time);
  return toDate(time) === toDate(now) ? toSeconds(time) : `${day}, ${toSeconds(time)}`;
}

/** A stretch of time, with the day named once. Bounds on whole minutes are given without seconds. */
export function between(from, to, now) {
  const trim = (text) => (from % MINUTE === 0 && to % MINUTE === 0 ? text.replace(/(\d\d:\d\d):00/, "$1") : text);
  const end = toDate(from) === toDate(to) ? toSeconds(to) : `${toDay(to)}, ${toSeconds(to)}`;
  return from === to ? clock(from, now) : `${trim(clock(from, now))} to ${trim(end)}`;
}

export const during = ({ from, to }, now) => `${from === to ? "at" : "from"} ${between(from, to, now)}`;

export const number = new Intl.NumberFormat("en").format;

export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const sum = (list, value) => list.reduce((total, entry) => total + value(entry), 0);

export const simpleName = (type) => type.split(".").at(-1);

/** A duration as properties spell it, in the largest unit that is exact. */
export function shortDuration(length) {
  const units = Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND });
  const [name, size] = units.find(([, unit]) => length % unit === 0) ?? ["ms", 1];
  return `${length / size}${name}`;
}

export function names(list) {
  return list.length > 2 ? `${list[0]} and ${list.length - 1} others` : list.join(" and ");
}

/** Takes the endpoint's description of a schedule apart: `words` for a reader, and the fields of a reschedule. */
export function schedule(description) {
  const [undated, ...dates] = description.split(", ");
  const parts = recurrence(undated);
  return { ...parts, words: [parts.words, ...dates].join(", ") };
}

function recurrence(description) {
  const [, kind, rest] = /^(\S+) ?(.*)$/s.exec(description);
  const interval = (field, words) => ({ words, field, value: shortDuration(millis(rest)) });
  if (kind === "fixed-rate") return interval("fixedRate", `every ${span(millis(rest))}`);
  if (kind === "fixed-delay") return interval("fixedDelay", `${span(millis(rest))} after each run`);
  if (kind !== "cron") return { words: description };
  const fields = rest.split(/\s+/);
  const length = rest.startsWith("@") ? 1 : 6;
  const value = fields.slice(0, length).join(" ");
  return { words: `cron ${value}`, field: "cron", value, zone: fields[length] };
}

export const OUTCOMES = {
  success: "Succeeded",
  failure: "Failed",
  timeout: "Timed out",
  crashed: "Crashed",
  unknown: "Outcome unknown, handed over",
};

export const hasFailed = (run) => run.outcome !== "success" && run.outcome !== "unknown";

/** Why fires were lost, as a clause. */
export function cause(miss) {
  const { reason, blockedBy, task } = miss;
  return {
    starved: `${names(blockedBy) || "other tasks"} left no ${task?.settings.group ? "place in its group or " : ""}thread free`,
    overrun: "its own run was still going",
    stalled: "the process was frozen, or the clock jumped",
    downtime: causeOfDowntime(miss),
  }[reason];
}

function causeOfDowntime({ task, from, to }) {
  if (task?.settings.scope === "node") {
    return "the application was not running, or a pause held its fires";
  }
  const crashed = task?.runs.find((run) => run.outcome === "crashed" && run.from <= to && from <= run.to);
  return crashed
    ? `replica ${crashed.replica} died in a run, and its claim had to lapse before another took over`
    : "no replica could run it: none was up, a dead one's claim had yet to lapse, or a pause held its fires";
}
