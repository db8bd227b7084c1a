package dev.punctual.internal.pairs;

import dev.punctual.internal.pairs.Features.Step;
import java.util.EnumSet;
import java.util.Set;

/** What drives a task's state, and the steps that it supports. */
enum DriverKind {
    ENGINE(EnumSet.complementOf(EnumSet.of(Step.DOWNTIME))),
    STATE_DIRECTORY(EnumSet.allOf(Step.class)),
    TEXT(EnumSet.complementOf(EnumSet.of(Step.RIVAL))),
    WATCHER(EnumSet.of(Step.PAUSE, Step.SHARED_PAUSE, Step.RUN, Step.REPLAY, Step.INTERRUPT, Step.BLOCKER)),
    WATCHER_WITH_STATE_DIRECTORY(EnumSet.of(Step.PAUSE, Step.SHARED_PAUSE, Step.RUN, Step.REPLAY, Step.DOWNTIME)),
    /** Takes over from the engine, at the end of its steps. */
    FORECAST(EnumSet.of(Step.PAUSE, Step.SHARED_PAUSE, Step.RESCHEDULE, Step.DEPLOY, Step.RIVAL));

    @SuppressWarnings("ImmutableEnumChecker") // It is a copy that cannot change.
    final Set<Step> steps;

    DriverKind(Set<Step> steps) {
        this.steps = Set.copyOf(steps);
    }

    boolean watches() {
        return this == WATCHER || this == WATCHER_WITH_STATE_DIRECTORY;
    }

    boolean hasDirectory() {
        return this == STATE_DIRECTORY || this == WATCHER_WITH_STATE_DIRECTORY;
    }
}
