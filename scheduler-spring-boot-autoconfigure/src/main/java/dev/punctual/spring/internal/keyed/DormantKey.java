package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.LastSuccess;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.spring.internal.keys.KeyTotals;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A key that no engine holds, since it finished long ago or its stored state is damaged. It is only shown. */
record DormantKey(TaskSnapshot snapshot, Placement placement) implements ManagedTask {

    static TaskSnapshot damaged(String name, TaskSettings settings, Failure damage) {
        return snapshotOf(name, Schedule.NONE, settings, KeyTotals.NONE, null, damage, null, Duration.ZERO);
    }

    /** Describes a key that has no fire to come. */
    static TaskSnapshot snapshotOf(
            String name,
            Schedule schedule,
            TaskSettings settings,
            KeyTotals counts,
            @Nullable Run lastRun,
            @Nullable Failure endedBy,
            @Nullable Instant silentSince,
            Duration silence) {
        Duration limit = settings.maxSilence();
        return new TaskSnapshot(
                name,
                schedule,
                false,
                State.FINISHED,
                settings,
                counts.fires(),
                counts.manualRuns(),
                counts.retries(),
                counts.lockedOut(),
                List.of(),
                endedBy,
                endedBy,
                lastRun != null && lastRun.outcome() == Outcome.SUCCESS
                        ? new LastSuccess(lastRun.due(), lastRun.start().plus(lastRun.duration()))
                        : null,
                null,
                null,
                0,
                lastRun == null ? List.of() : List.of(lastRun),
                List.of(),
                List.of(),
                null,
                null,
                silence,
                limit != null && silence.compareTo(limit) > 0,
                silentSince,
                lastRun != null && lastRun.outcome().isFailure(),
                false,
                Setbacks.NONE);
    }

    @Override
    public String name() {
        return snapshot.name();
    }

    @Override
    public Counts counts() {
        return Counts.NONE;
    }

    @Override
    public TaskHistory history() {
        return new TaskHistory();
    }

    @Override
    public Optional<RunLocation> locate() {
        return Optional.empty();
    }

    @Override
    public void steer(TaskAction action) {
        throw new IllegalStateException("Cannot " + action.verb() + " task '" + name() + "': "
                + (snapshot.endedBy() == null
                        ? "it has finished"
                        : "its stored state is damaged. Put it again, or remove it"));
    }

    @Override
    public void redeclare(UnaryOperator<Declaration> change) {}

    @Override
    public List<ForecastTask> forecastTasks(Moment clocks) {
        return List.of();
    }
}
