package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSettings.Retry;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Predicate;

/** Builds task settings, with times in whole seconds. */
public final class Tuning {

    boolean enabled = true;
    Misfire misfire;
    long grace = 1;
    Integer catchUpLimit;
    private Duration timeout;
    private Duration jitter;
    private int maxAttempts = 1;
    private long backoff = 1;
    private boolean dedicated;
    private Duration expected;
    private Duration maxSilence;
    private String pool;
    private SkipWhen skipWhen;
    private OnCrash onCrash = OnCrash.RERUN;

    public Tuning disabled() {
        enabled = false;
        return this;
    }

    public Tuning misfire(Misfire policy) {
        misfire = policy;
        return this;
    }

    public Tuning grace(long seconds) {
        grace = seconds;
        return this;
    }

    public Tuning catchUpLimit(Integer limit) {
        catchUpLimit = limit;
        return this;
    }

    public Tuning timeout(long seconds) {
        timeout = Rig.seconds(seconds);
        return this;
    }

    public Tuning jitter(long seconds) {
        jitter = Rig.seconds(seconds);
        return this;
    }

    public Tuning retry(int attempts, long backoffSeconds) {
        maxAttempts = attempts;
        backoff = backoffSeconds;
        return this;
    }

    public Tuning dedicated() {
        dedicated = true;
        return this;
    }

    public Tuning expected(long seconds) {
        expected = Rig.seconds(seconds);
        return this;
    }

    public Tuning maxSilence(long seconds) {
        maxSilence = Rig.seconds(seconds);
        return this;
    }

    public Tuning pool(String name) {
        pool = name;
        return this;
    }

    public Tuning skipWhen(Predicate<Instant> calendar) {
        skipWhen = new SkipWhen("calendar", calendar);
        return this;
    }

    public Tuning onCrash(OnCrash policy) {
        onCrash = policy;
        return this;
    }

    public TaskSettings build() {
        TaskSettings defaults = TaskSettings.DEFAULTS;
        return new TaskSettings(
                enabled,
                null,
                null,
                null,
                null,
                null,
                misfire,
                Rig.seconds(grace),
                catchUpLimit,
                defaults.dst(),
                timeout,
                jitter,
                new Retry(maxAttempts, Rig.seconds(backoff)),
                dedicated,
                expected,
                maxSilence,
                defaults.scope(),
                onCrash,
                pool,
                skipWhen,
                Map.of());
    }
}
