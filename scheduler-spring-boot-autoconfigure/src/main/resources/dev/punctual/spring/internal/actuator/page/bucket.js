// Draws one bucket of a task's history.

import { svg } from "./dom.js";
import { between, names, number } from "./format.js";

/** Each part that there is gets this share of the bar at least, so that one loss among thousands can be seen. */
const LEAST_SHARE = 0.3;

/** A wide view stacks the counts. In a narrow one a bucket is a strip behind the marks that are still known. */
export function bucketShapes(bucket, { x, y, width, height }) {
  const { started, manualRuns, failed, missed, skipped, wide } = bucket;
  const counts = { missed, failed, ran: Math.max(started + manualRuns - failed, 0), skipped };
  const total = Object.values(counts).reduce((sum, amount) => sum + amount);
  const parts = total === 0 ? [["ran", 1]] : Object.entries(counts).filter(([, amount]) => amount > 0);
  const bar = { x: x + 0.5, width: Math.max(width - 1, missed + failed > 0 ? 3 : 1.5) };
  if (!wide) {
    const isExplained = (part) => part === "missed" && unexplained(bucket) === 0;
    const [part] = parts.find(([name]) => !isExplained(name)) ?? [];
    return [part && svg("rect", { class: `strip ${part}`, ...bar, y: y + height / 2 - 3, height: 6, rx: 3 })];
  }
  const shares = parts.map(([, amount]) => Math.max(amount / (total || 1), LEAST_SHARE));
  const unit = height / shares.reduce((sum, share) => sum + share);
  let top = y;
  return parts.map(([part], index) => {
    const box = { ...bar, y: top, height: shares[index] * unit };
    top += box.height;
    return svg("rect", { class: `part ${part}`, ...box });
  });
}

const unexplained = ({ missed, stretches }) => stretches.reduce((rest, miss) => Math.max(rest - miss.count, 0), missed);

/** The lane's `worst` streak names its blocker. In a narrow view a count says which time it covers. */
export function streakWordings({ streak, wide }, worst, now) {
  const missed = wide || unexplained(streak) > 0 ? streak.missed : 0;
  const losses = [missed > 0 && `${number(missed)} missed`, streak.failed > 0 && `${number(streak.failed)} failed`];
  const lost = losses.filter(Boolean).join(", ");
  if (!wide) {
    return lost ? [`${lost} from ${between(streak.from, streak.to, now)}`] : [];
  }
  const [stretch] = streak.stretches;
  const blockers = names(stretch?.blockedBy ?? []);
  const share = stretch?.count >= missed && streak.failed === 0 ? "" : "some ";
  return worst && blockers ? [`${lost}, ${share}blocked by ${blockers}`, lost] : [lost];
}
