package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSettings.Retry;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import java.time.Duration;
import java.time.Instant;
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
    private GroupName group;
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

    public Tuning group(String name, int limit) {
        group = new GroupName(name, name, limit);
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
        return TaskSettings.DEFAULTS
                .with("enabled", enabled)
                .with("misfire", misfire)
                .with("grace", Rig.seconds(grace))
                .with("catchUpLimit", catchUpLimit)
                .with("timeout", timeout)
                .with("jitter", jitter)
                .with("retry", new Retry(maxAttempts, Rig.seconds(backoff)))
                .with("dedicatedThread", dedicated)
                .with("expectedDuration", expected)
                .with("maxSilence", maxSilence)
                .with("onCrash", onCrash)
                .with("pool", pool)
                .with("group", group)
                .with("skipWhen", skipWhen);
    }
}
