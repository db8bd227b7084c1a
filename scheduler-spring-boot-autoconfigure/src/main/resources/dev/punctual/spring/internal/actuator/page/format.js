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
export const toSeconds = formatter({ timeStyle: "medium" });
export const toMinutes = formatter({ timeStyle: "short" });
export const toDay = formatter({ day: "numeric", month: "short" });
const toDate = formatter({ dateStyle: "medium" });

/** The time of day in the browser's zone, after the day unless that is today. */
export function clock(time, now) {
  const day = Math.abs(time - now) > 180 * DAY ? toDate(time) : toDay(time);
  return toDate(time) === toDate(now) ? toSeconds(time) : `${day}, ${toSeconds(time)}`;
}

export const number = new Intl.NumberFormat("en").format;

export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function names(list) {
  return list.length > 2 ? `${list[0]} and ${list.length - 1} others` : list.join(" and ");
}

/** Rewords the endpoint's description of a schedule, and takes a cron's zone apart from its expression. */
export function schedule(description) {
  const [, kind, rest] = /^(\S+) ?(.*)$/s.exec(description);
  if (kind === "fixed-rate") return { words: `every ${span(millis(rest))}` };
  if (kind === "fixed-delay") return { words: `${span(millis(rest))} after each run` };
  if (kind !== "cron") return { words: description };
  const fields = rest.split(/\s+/);
  const length = rest.startsWith("@") ? 1 : 6;
  return { words: `cron ${fields.slice(0, length).join(" ")}`, zone: fields[length] };
}

export const OUTCOMES = { success: "Succeeded", failure: "Failed", timeout: "Timed out", crashed: "Crashed" };

/** Why fires were lost, as a clause. */
export function cause({ reason, blockedBy }) {
  return {
    starved: `${names(blockedBy) || "other tasks"} left no thread free`,
    overrun: "its own run was still going",
    stalled: "the process was frozen, or the clock jumped",
    downtime: "no replica was there to run it",
  }[reason];
}
