package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.MissedFires;
import dev.punctual.internal.rules.RecentMisses;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.StoredTask.OpenRun;
import dev.punctual.spring.internal.cluster.claim.StoredTask.Past;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A task's past, while it is being added to. It is bounded, since it is rewritten at every fire. Not thread-safe. */
final class Chronicle {

    private static final int RECENT_RUNS = 20;

    private final List<Run> runs;
    private final RecentMisses misses;
    private long manualRuns;
    private long retries;
    private long lastSuccess;
    private long silence;
    private @Nullable Failure lastError;

    Chronicle(Past past) {
        runs = new ArrayList<>(past.runs());
        misses = new RecentMisses(past.misses(), past.startedAtLatestMiss());
        manualRuns = past.manualRuns();
        retries = past.retries();
        lastSuccess = past.lastSuccess();
        silence = past.silence();
        lastError = past.lastError();
    }

    static Past empty(long now) {
        return new Past(0, 0, now, 0, null, List.of(), -1, List.of());
    }

    Past read() {
        return new Past(
                manualRuns,
                retries,
                lastSuccess,
                silence,
                lastError,
                List.copyOf(runs),
                misses.startedAtLatest(),
                misses.list());
    }

    /** Adds time in which the task was meant to run. */
    void elapsed(long nanos) {
        silence += nanos;
    }

    void startedManually() {
        manualRuns++;
    }

    void retried() {
        retries++;
    }

    void missed(MissedFires loss, long started, List<String> culprits) {
        misses.add(loss, started, culprits);
    }

    void failed(Failure failure) {
        lastError = failure;
    }

    Run ended(OpenRun open, Outcome outcome, long now) {
        Run run = new Run(
                Nanos.toInstant(open.due()),
                Nanos.toInstant(open.start()),
                Duration.ofNanos(now - open.start()),
                outcome,
                open.attempts(),
                open.manual(),
                open.replica());
        if (runs.size() == RECENT_RUNS) {
            runs.remove(0);
        }
        runs.add(run);
        if (outcome == Outcome.SUCCESS) {
            lastSuccess = now;
            silence = 0;
        }
        return run;
    }
}
