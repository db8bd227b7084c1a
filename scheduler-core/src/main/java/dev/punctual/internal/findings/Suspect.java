package dev.punctual.internal.findings;

import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.findings.Finding.Kind;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.RunError;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One task or key, as findings see it. Its state says which it has, and its past explains those that are shown. */
final class Suspect {

    /** The types of the faults that stand for a stored state which cannot be read. */
    private static final Set<String> DAMAGE = Set.of("damaged", "unreadable");

    private static final int MOST_BLOCKERS = 10;

    private final ManagedTask task;
    private final @Nullable String method;
    private final TaskSnapshot seen;
    private final Instant since;
    private final Instant now;

    Suspect(ManagedTask task, @Nullable String method, Instant since, Instant now) {
        this.task = task;
        this.method = method;
        this.seen = task.glance();
        this.since = since;
        this.now = now;
    }

    /** Returns its findings, with all its lost fires as one. */
    List<Finding> outline() {
        List<Finding> found = new ArrayList<>();
        // A method's snapshot mixes its keys', which speak for themselves.
        if (!(task instanceof KeyedMethod)) {
            addSetbacks(found);
            addFault(found);
        }
        Pause pause = seen.paused();
        if (seen.state() == State.DISABLED) {
            if (method == null) {
                found.add(lasting(Kind.DISABLED, now));
            }
        } else if (pause != null && seen.state() != State.FINISHED && (method == null || pause.scope() == null)) {
            found.add(lasting(Kind.PAUSED, Objects.requireNonNullElse(pause.at(), now))
                    .under(pause));
        }
        if (task.isUnattended()) {
            found.add(lasting(Kind.UNATTENDED, now));
        }
        return found;
    }

    /** Returns what its past makes of one of those: counts and causes, and lost fires by their reason. */
    List<Finding> explain(Finding outlined) {
        try {
            return switch (outlined.kind()) {
                case MISSED -> explainMisses(outlined, task.past());
                case FAILED -> List.of(explainFailures(outlined, task.past()));
                default -> List.of(outlined);
            };
        } catch (StoreUnavailableException hasItsOwnFinding) {
            return List.of(unexplained(outlined));
        }
    }

    /** Says whether an explanation could make several findings of one. */
    boolean hasSeveralReasons() {
        return seen.fires().missedByReason().values().stream()
                        .filter(count -> count > 0)
                        .count()
                > 1;
    }

    boolean hasStarved() {
        return seen.fires().missed(MissReason.STARVED) > 0;
    }

    private void addSetbacks(List<Finding> found) {
        Setbacks setbacks = seen.setbacks();
        boolean goesOn = seen.state() != State.FINISHED;
        Instant failed = Nanos.toInstant(setbacks.failed());
        if (!failed.isBefore(since) || (goesOn && seen.lastRunFailed())) {
            found.add(new Finding(Kind.FAILED, seen.name(), method, failed, failed, seen.lastRunFailed()));
        }
        Instant missed = Nanos.toInstant(setbacks.missed());
        boolean isMissing = goesOn && seen.missingFires();
        if (!missed.isBefore(since) || isMissing) {
            // Until it is explained, all that the task has ever lost ranks it.
            found.add(new Finding(Kind.MISSED, seen.name(), method, missed, missed, isMissing)
                    .counting(seen.fires().missed()));
        }
        Instant stuckUntil = Nanos.toInstant(setbacks.stuckUntil());
        if (seen.running() != null && isStuck(Duration.between(seen.running().start(), now))) {
            found.add(lasting(Kind.STUCK, seen.running().start()));
        } else if (!stuckUntil.isBefore(since)) {
            found.add(new Finding(
                    Kind.STUCK, seen.name(), method, Nanos.toInstant(setbacks.stuckFrom()), stuckUntil, false));
        }
        Instant silentUntil = Nanos.toInstant(setbacks.silentUntil());
        if (seen.silenceExceeded()) {
            found.add(lasting(Kind.SILENT, now.minus(seen.silence())));
        } else if (!silentUntil.isBefore(since)) {
            found.add(new Finding(
                    Kind.SILENT, seen.name(), method, Nanos.toInstant(setbacks.silentFrom()), silentUntil, false));
        }
    }

    private void addFault(List<Finding> found) {
        Failure fault = seen.endedBy();
        if (fault != null) {
            found.add(lasting(DAMAGE.contains(fault.type()) ? Kind.STORE : Kind.ENDED, fault.time())
                    .because(Objects.requireNonNullElse(fault.message(), fault.type())));
        }
    }

    private boolean isStuck(Duration length) {
        if (Nanos.of(length) <= Setbacks.LONG_RUN) {
            return false;
        }
        Duration expected = seen.settings().expectedDuration();
        return Setbacks.isStuck(
                Nanos.of(length),
                expected != null
                        ? expected
                        : TaskLog.usualDuration(task.snapshot().recentRuns()));
    }

    private Finding explainFailures(Finding outlined, ManagedTask.Past past) {
        List<Run> others = past.runs().stream().filter(run -> !run.isRoutine()).toList();
        List<Run> failures =
                others.stream().filter(run -> run.outcome().isFailure()).toList();
        Tally tally = new Tally(outlined.to());
        failures.stream().filter(run -> !run.end().isBefore(since)).forEach(run -> tally.add(run.end(), run.end(), 1));
        boolean reachesBack =
                others.size() < TaskLog.OTHERS_KEPT || others.get(0).end().isBefore(since);
        tally.complete(buckets(past, reachesBack), HistoryBucket::failed);

        RunError error =
                failures.isEmpty() ? null : failures.get(failures.size() - 1).error();
        return new Finding(
                Kind.FAILED,
                seen.name(),
                method,
                tally.from,
                outlined.to(),
                outlined.ongoing(),
                tally.count == 0 ? null : tally.count,
                error == null ? null : Objects.requireNonNullElse(error.message(), error.type()),
                null,
                null);
    }

    private List<Finding> explainMisses(Finding outlined, ManagedTask.Past past) {
        List<Miss> recent = past.misses();
        Miss latest = recent.isEmpty() ? null : recent.get(recent.size() - 1);
        List<Miss> stretches = Stream.concat(
                        recent.stream(), past.history().worstMisses(Duration.between(since, now), now).stream())
                .filter(stretch -> !stretch.last().isBefore(since) || (outlined.ongoing() && stretch.equals(latest)))
                .distinct()
                .sorted(Comparator.comparingLong(Miss::count).reversed())
                .toList();
        List<HistoryBucket> buckets = buckets(
                past, recent.size() < TaskLog.KEPT || recent.get(0).last().isBefore(since));

        List<Finding> found = new ArrayList<>();
        for (MissReason reason : MissReason.values()) {
            List<Miss> alike = stretches.stream()
                    .filter(stretch -> stretch.reason() == reason)
                    .toList();
            Tally tally = new Tally(outlined.to());
            alike.forEach(stretch -> tally.add(stretch.first(), stretch.last(), stretch.count()));
            tally.complete(buckets, bucket -> bucket.missedByReason().getOrDefault(reason, 0L));
            List<String> blockers = alike.stream()
                    .flatMap(stretch -> stretch.blockedBy().stream())
                    .distinct()
                    .limit(MOST_BLOCKERS)
                    .toList();
            if (tally.count > 0) {
                found.add(new Finding(
                        Kind.MISSED,
                        seen.name(),
                        method,
                        tally.from,
                        tally.to(),
                        outlined.ongoing() && latest != null && latest.reason() == reason,
                        tally.count,
                        reason.name().toLowerCase(Locale.ROOT),
                        blockers.isEmpty() ? null : blockers,
                        null));
            }
        }
        return found.isEmpty() ? List.of(unexplained(outlined)) : found;
    }

    /** A bucket that began before the range is left to the log, if that reaches back so far. */
    private List<HistoryBucket> buckets(ManagedTask.Past past, boolean logReachesBack) {
        return past.history().buckets(Duration.between(since, now), now).stream()
                .filter(bucket -> !logReachesBack || !bucket.from().isBefore(since))
                .toList();
    }

    private Finding unexplained(Finding outlined) {
        return new Finding(outlined.kind(), seen.name(), method, outlined.from(), outlined.to(), outlined.ongoing());
    }

    private Finding lasting(Kind kind, Instant from) {
        return new Finding(kind, seen.name(), method, from.isAfter(now) ? now : from, now, true);
    }

    /** Adds up what the log has, whose times are exact, and then what only the buckets still know. */
    private static final class Tally {

        private final Instant latest;
        private Instant from;
        private Instant to = Instant.MIN;
        private long count;

        Tally(Instant latest) {
            this.latest = latest;
            this.from = latest;
        }

        void add(Instant first, Instant last, long amount) {
            from = first.isBefore(from) ? first : from;
            to = last.isAfter(to) ? last : to;
            count += amount;
        }

        void complete(List<HistoryBucket> buckets, ToLongFunction<HistoryBucket> amount) {
            List<HistoryBucket> some = buckets.stream()
                    .filter(bucket -> amount.applyAsLong(bucket) > 0)
                    .toList();
            long counted = some.stream().mapToLong(amount).sum();
            if (counted > count) {
                HistoryBucket last = some.get(some.size() - 1);
                add(some.get(0).from(), to.isBefore(last.from()) ? last.to() : to, counted - count);
            }
        }

        Instant to() {
            return to.isAfter(latest) ? latest : to;
        }
    }
}
