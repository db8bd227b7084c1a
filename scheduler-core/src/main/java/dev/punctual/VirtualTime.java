package dev.punctual;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.virtual.VirtualTimebase;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;

/**
 * A clock that tests advance. The real queue, workers and task rules run on it, one thread at a time and in the same
 * order on every run.
 *
 * <pre>{@code
 * VirtualTime time = VirtualTime.create();
 * PunctualExecutor executor = PunctualExecutor.builder().virtualTime(time).build();
 * executor.scheduleAtFixedRate(runs::incrementAndGet, 1, 1, TimeUnit.HOURS);
 *
 * time.advance(Duration.ofDays(1)); // 24 runs, at once
 * }</pre>
 *
 * <p>Nothing runs between calls, not even a task that is due. A test that waits on a future or for termination moves
 * time on until that wait is over. In a Spring test, {@code @WithVirtualTime} supplies one as a bean.
 */
public final class VirtualTime {

    private static final Instant DEFAULT_START = Instant.parse("2025-01-01T00:00:00Z");
    private static final Instant EARLIEST = Instant.parse("1700-01-01T00:00:00Z");
    private static final Instant LATEST = Instant.parse("2250-01-01T00:00:00Z");

    private final VirtualTimebase timebase;

    private VirtualTime(Instant start, ZoneId zone) {
        this.timebase = new VirtualTimebase(requireInRange(start), zone);
    }

    /**
     * Makes a time that starts at midnight on 1 January 2025, in UTC.
     *
     * @return the new time
     */
    public static VirtualTime create() {
        return startingAt(DEFAULT_START, ZoneOffset.UTC);
    }

    /**
     * Makes a time with the given start.
     *
     * @param start what the clock reads at first, between the years 1700 and 2250
     * @param zone the clock's zone, which is also that of a cron expression that names none
     * @return the new time
     */
    public static VirtualTime startingAt(Instant start, ZoneId zone) {
        return new VirtualTime(start, zone);
    }

    /**
     * Spends virtual time inside a task, holding its thread as slow work would.
     *
     * @param duration how long
     * @throws InterruptedException if the run is interrupted, as by its timeout
     * @throws IllegalStateException if the caller is not a task on virtual time
     */
    public static void sleep(Duration duration) throws InterruptedException {
        VirtualTimebase.sleep(Nanos.of(requireNotNegative(duration)));
    }

    /**
     * Runs every fire up to and including the end of the duration, in order, and returns when all is quiet. A run that
     * sleeps past the end stays asleep.
     *
     * @param duration how far; zero runs what is due now
     * @throws AssertionError if a task blocks in real time for longer than the {@linkplain #setRealTimeLimit limit}
     */
    public void advance(Duration duration) {
        requireInRange(now().plusNanos(Nanos.of(requireNotNegative(duration))));
        timebase.advance(Nanos.of(duration));
    }

    /**
     * Advances until the clock reads the instant.
     *
     * @param instant now or later
     */
    public void advanceTo(Instant instant) {
        if (instant.isBefore(now())) {
            throw new IllegalArgumentException("Cannot advance to " + instant + ": it is " + now()
                    + ". To set the clock back, use stepWallClock.");
        }
        advance(Duration.between(now(), instant));
    }

    /**
     * Sets the wall clock forward or back, as an administrator or NTP would. No time passes, so fixed rates and delays do
     * not notice.
     *
     * @param step negative to set it back
     */
    public void stepWallClock(Duration step) {
        requireInRange(now().plusNanos(Nanos.of(step)));
        timebase.stepWallClock(Nanos.of(step));
    }

    /**
     * Returns what the clock reads.
     *
     * @return the present virtual instant
     */
    public Instant now() {
        return clock().instant();
    }

    /**
     * Returns the wall clock, to give to the code under test.
     *
     * @return a clock that follows this time
     */
    public Clock clock() {
        return timebase.clock();
    }

    /**
     * Returns what the attempts of Spring's scheduled tasks have thrown: the first 1,000, oldest first. What a plain
     * executor's task throws is in its future.
     *
     * @return the failures of all tasks
     */
    public List<Throwable> failures() {
        return timebase.failures().stream()
                .map(VirtualTimebase.FailedRun::thrown)
                .toList();
    }

    /**
     * Returns one task's share of the {@link #failures()}.
     *
     * @param taskName the task's name
     * @return its failures, oldest first
     */
    public List<Throwable> failures(String taskName) {
        return timebase.failures().stream()
                .filter(failure -> failure.taskName().equals(taskName))
                .map(VirtualTimebase.FailedRun::thrown)
                .toList();
    }

    /**
     * Sets how long a run may take in real time before it fails the test.
     *
     * @param limit ten seconds unless set; raise it for slow work, or to stop in a debugger
     */
    public void setRealTimeLimit(Duration limit) {
        timebase.setPatience(requireNotNegative(limit));
    }

    @Override
    public String toString() {
        return "VirtualTime[" + now() + "]";
    }

    VirtualTimebase timebase() {
        return timebase;
    }

    private static Duration requireNotNegative(Duration duration) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException("The duration must not be negative, but is " + duration);
        }
        return duration;
    }

    private static Instant requireInRange(Instant instant) {
        if (instant.isBefore(EARLIEST) || instant.isAfter(LATEST)) {
            throw new IllegalArgumentException(
                    "Virtual time runs from " + EARLIEST + " to " + LATEST + ", and cannot reach " + instant);
        }
        return instant;
    }
}
