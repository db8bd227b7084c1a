package dev.punctual.internal.pairs;

import dev.punctual.internal.engine.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** The features of one task, drawn from a seed. Times are whole seconds, and a zero stands for none. */
final class Features {

    enum Kind {
        CRON,
        RATE,
        DELAY,
        ONCE,
        TRIGGER
    }

    /** What can happen in a task's life. */
    enum Step {
        PAUSE,
        RESCHEDULE,
        RUN,
        REPLAY,
        INTERRUPT,
        BLOCKER,
        DOWNTIME,
        DEPLOY,
        SHARED_PAUSE,
        /** Another member of the task's group asks for its one place. */
        RIVAL
    }

    /** What a pause is of. */
    enum Paused {
        TASK,
        EVERYTHING,
        GROUP,
        METHOD
    }

    /** A schedule. A cron fires when the seconds since the epoch leave the phase, and a trigger a period after its last fire. */
    record Plan(Kind kind, long period, long phase, Terms terms) {

        Plan(Kind kind, long period, long phase) {
            this(kind, period, phase, Terms.NONE);
        }

        Plan with(Terms other) {
            return new Plan(kind, period, phase, other);
        }

        /** Draws from few periods and phases, so that two crons often have fires in common. */
        static Plan repeating(Random random) {
            Kind kind = List.of(Kind.CRON, Kind.CRON, Kind.RATE, Kind.DELAY).get(random.nextInt(4));
            return new Plan(
                    kind,
                    List.of(2, 3, 4, 6, 12, 24).get(random.nextInt(6)),
                    kind == Kind.CRON && random.nextInt(3) == 0 ? 1 : 0);
        }

        boolean namesFires() {
            return kind == Kind.CRON || kind == Kind.RATE;
        }
    }

    /** The dates of a schedule. Its bounds are seconds since the epoch, and it moves fires by -1, 0 or 1 days at a time. */
    record Terms(long starts, long ends, int every, int direction) {

        static final Terms NONE = new Terms(0, 0, 1, 0);
    }

    final boolean hasDates;
    final Plan plan;
    final long initialDelay;
    final long holidayLength;

    /** As the setting spells it, or empty for the default. */
    final String misfire;

    final long grace;
    final int limit;
    final int maxAttempts;
    final long backoff;
    final long timeout;
    final long jitter;
    final boolean abandons;
    final boolean isKey;
    final boolean isWatched;
    final boolean hasGroup;
    final boolean isForeseeable;
    final List<Step> steps = new ArrayList<>();

    private final long[] durations;
    private final int failsEvery;

    Features(Random random, DriverKind driver) {
        isWatched = driver.watches();
        int kind = random.nextInt(8);
        hasDates = !isWatched && random.nextBoolean();
        plan = kind == 0
                ? new Plan(Kind.ONCE, 0, 0)
                : kind == 1 && driver == DriverKind.ENGINE ? new Plan(Kind.TRIGGER, 5, 0) : repeating(random);
        boolean hasTrigger = plan.kind() == Kind.TRIGGER;
        for (Step step : Step.values()) {
            boolean keepsPlan = hasTrigger && (step == Step.RESCHEDULE || step == Step.DEPLOY);
            if (random.nextBoolean() && driver.steps.contains(step) && !keepsPlan) {
                steps.add(step);
            }
        }
        initialDelay = random.nextInt(plan.kind() == Kind.ONCE ? 60 : 6);
        // After a holiday a trigger is asked at the task's next turn, which a pause or a manual run puts off.
        boolean putsOffTrigger = hasTrigger
                && Stream.of(Step.PAUSE, Step.SHARED_PAUSE, Step.RUN, Step.REPLAY)
                        .anyMatch(steps::contains);
        holidayLength = putsOffTrigger ? 0 : sometimes(random, 25);
        misfire = isWatched ? "" : List.of("", "fire-once", "catch-up", "drop").get(random.nextInt(4));
        grace = 1L + random.nextInt(8);
        limit = isWatched ? 0 : sometimes(random, 4);
        maxAttempts = isWatched ? 1 : 1 + sometimes(random, 3);
        backoff = 1L + random.nextInt(4);
        timeout = sometimes(random, 8);
        jitter = isWatched || hasTrigger || random.nextBoolean() ? 0 : sometimes(random, 10);
        abandons = random.nextInt(3) == 0;
        isKey = driver == DriverKind.TEXT || (random.nextBoolean() && driver != DriverKind.FORECAST && !isWatched);
        isForeseeable = driver == DriverKind.FORECAST;
        durations = random.longs(isForeseeable ? 1 : 17, 0, random.nextBoolean() ? 3 : 16)
                .map(duration -> duration == timeout ? duration + 1 : duration)
                .toArray();
        failsEvery = isForeseeable ? 0 : sometimes(random, 3);
        hasGroup = steps.contains(Step.RIVAL) || (!isWatched && random.nextBoolean());
    }

    /** Draws a cron, a rate or a delay. */
    Plan repeating(Random random) {
        Plan undated = Plan.repeating(random);
        if (!hasDates) {
            return undated;
        }
        // A day holds no whole number of sevens, so such fires move to instants that are no fires of the cron.
        Plan drawn = random.nextInt(3) == 0 ? new Plan(undated.kind(), 7, undated.phase()) : undated;
        boolean isCron = drawn.kind() == Kind.CRON;
        long begins = Rig.START.getEpochSecond();
        long starts = List.of(0L, begins - 3 * Model.DAY, begins + random.nextInt(100))
                .get(random.nextInt(3));
        int every = isCron && starts > 0 ? List.of(1, 2, 3, 7).get(random.nextInt(4)) : 1;
        int direction = isCron ? random.nextInt(3) - 1 : 0;
        return drawn.with(new Terms(starts, direction == 0 ? anyEnd(random, starts) : 0, every, direction));
    }

    /** Draws the plan that follows another: now and then the same one with another end, as a renewal gives. */
    Plan following(Plan before, Random random) {
        Terms terms = before.terms();
        return hasDates && before.period() > 0 && terms.direction() == 0 && random.nextInt(3) == 0
                ? before.with(new Terms(terms.starts(), anyEnd(random, terms.starts()), terms.every(), 0))
                : repeating(random);
    }

    boolean isUnder(Paused scope) {
        return (scope != Paused.GROUP || hasGroup) && (scope != Paused.METHOD || isKey);
    }

    /** Returns how long the work takes in the task's n-th attempt, if nothing interrupts it. */
    long duration(int attempt) {
        return durations[attempt % durations.length];
    }

    boolean fails(int attempt) {
        return failsEvery > 0 && attempt % failsEvery == 0;
    }

    /** Says whether the attempt calls {@code fail} and returns. */
    boolean reportsFailure(int attempt) {
        return failsEvery > 0 && !fails(attempt) && attempt % 5 == 1;
    }

    boolean timesOut(int attempt) {
        return timeout > 0 && duration(attempt) > timeout;
    }

    boolean isHoliday(long epochSecond) {
        return holidayLength > 0 && epochSecond / holidayLength % 3 == 1;
    }

    @Override
    public String toString() {
        return "%s after %d s, holidays %d, misfire '%s', grace %d, limit %d, %d attempts from %d s, timeout %d, jitter %d, abandons %b, key %b, group %b"
                .formatted(
                        plan,
                        initialDelay,
                        holidayLength,
                        misfire,
                        grace,
                        limit,
                        maxAttempts,
                        backoff,
                        timeout,
                        jitter,
                        abandons,
                        isKey,
                        hasGroup);
    }

    private static long anyEnd(Random random, long starts) {
        return random.nextInt(3) == 0 ? 0 : Math.max(starts, Rig.START.getEpochSecond()) + random.nextInt(300);
    }

    private static int sometimes(Random random, int most) {
        return random.nextBoolean() ? 0 : 1 + random.nextInt(most);
    }
}
