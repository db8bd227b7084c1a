package dev.punctual.internal.engine;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.virtual.VirtualTimebase;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledFuture;
import java.util.regex.Pattern;

/** An engine on virtual time that starts at a midnight, with times in whole seconds. */
public final class Rig implements AutoCloseable {

    public static final Instant START = Instant.parse("2027-01-01T00:00:00Z");

    /** Reads the expressions of {@link #cron}, and ignores any words that follow. */
    public static final StateCodec CODEC = new StateCodec((expression, zone, dst) -> {
        long[] numbers = Pattern.compile("\\d+")
                .matcher(expression + " 0")
                .results()
                .mapToLong(number -> Long.parseLong(number.group()))
                .toArray();
        return Schedule.cron(expression, zone, dst, fires(numbers[0], numbers[1]));
    });

    public final VirtualTime time = VirtualTime.startingAt(START, ZoneOffset.UTC);
    public final Engine engine;
    private final Map<String, List<Long>> starts = new HashMap<>();
    private final Map<String, List<Long>> dues = new HashMap<>();

    public Rig(int threads) {
        this(PoolSettings.fixed(threads, Thread::new), Duration.ofSeconds(1));
    }

    public Rig(PoolSettings pool, Duration clockCheckInterval) {
        this(settingsOf(pool, clockCheckInterval));
    }

    public Rig(EngineSettings settings) {
        engine = new Engine(settings, VirtualTimebase.behind(time.clock()));
    }

    public static EngineSettings settingsOf(PoolSettings pool, Duration clockCheckInterval) {
        return new EngineSettings(
                pool,
                Map.of(),
                Thread::new,
                name -> body -> new Thread(body, "own-" + name),
                seconds(2),
                clockCheckInterval);
    }

    public static Duration seconds(long seconds) {
        return Duration.ofSeconds(seconds);
    }

    public static Schedule cron(long period) {
        return cron(period, 0);
    }

    public static Schedule cron(long period, long phase) {
        String expression = "every " + period + "s" + (phase == 0 ? "" : " from " + phase + "s");
        return Schedule.cron(expression, ZoneOffset.UTC, Dst.ONCE, fires(period, phase));
    }

    /** Fires whenever the seconds since the epoch leave this remainder, and is a poller up to an hour. */
    public static CronFires fires(long period, long phase) {
        return new CronFires() {
            @Override
            public long after(long time) {
                return time + period * Nanos.SECOND - Math.floorMod(time - phase * Nanos.SECOND, period * Nanos.SECOND);
            }

            @Override
            public Span span(long first, long until, long max) {
                long further = Math.min((until - first) / (period * Nanos.SECOND), max - 1);
                return new Span(further + 1, first + further * period * Nanos.SECOND);
            }

            @Override
            public boolean isPoller() {
                return period <= 3600;
            }
        };
    }

    public static Schedule rate(long period) {
        return Schedule.fixedRate(seconds(period));
    }

    public static Schedule delay(long delay) {
        return Schedule.fixedDelay(seconds(delay));
    }

    /** Returns work whose attempts take these seconds in turn, the last for ever after. */
    public static Work taking(long... durations) {
        int[] attempts = {0};
        return attempt -> VirtualTime.sleep(seconds(durations[Math.min(attempts[0]++, durations.length - 1)]));
    }

    public ScheduledFuture<?> add(String name, Schedule schedule, Work work) {
        return add(name, schedule, 0, new Tuning(), work);
    }

    public ScheduledFuture<?> add(String name, Schedule schedule, Tuning tuning, Work work) {
        return add(name, schedule, 0, tuning, work);
    }

    public ScheduledFuture<?> add(String name, Schedule schedule, long initialDelay, Tuning tuning, Work work) {
        return engine.schedule(new TaskSpec(name, schedule, seconds(initialDelay), tuning.build(), false, attempt -> {
            starts(name).add(secondsAt(time.now()));
            dues(name).add(secondsAt(CurrentFire.get().due()));
            work.run(attempt);
        }));
    }

    /** Adds a task that holds a thread once. */
    public ScheduledFuture<?> block(long from, long duration) {
        return add("blocker", Schedule.ONCE, from, new Tuning(), taking(duration));
    }

    public void advance(long seconds) {
        time.advance(seconds(seconds));
    }

    /** Returns the wall-clock seconds at which the task's attempts started. */
    public List<Long> starts(String name) {
        return starts.computeIfAbsent(name, unused -> new ArrayList<>());
    }

    public List<Long> dues(String name) {
        return dues.computeIfAbsent(name, unused -> new ArrayList<>());
    }

    public ManagedTask task(String name) {
        return engine.task(name).orElseThrow();
    }

    public void steer(String name, TaskAction.Kind kind) {
        task(name).steer(TaskAction.of(kind, "a test"));
    }

    public void reschedule(String name, Schedule schedule) {
        task(name).steer(TaskAction.reschedule("a test", schedule));
    }

    public TaskSnapshot snapshot(String name) {
        return task(name).snapshot();
    }

    /** Returns the seed from which a task of this name draws its jitter. */
    public long seedOf(String name) {
        return ((NodeTask) task(name)).context.seedFor(name);
    }

    @Override
    public void close() {
        engine.shutdownNow();
        time.advance(Duration.ZERO);
    }

    private static long secondsAt(Instant instant) {
        return Duration.between(START, instant).toSeconds();
    }
}
