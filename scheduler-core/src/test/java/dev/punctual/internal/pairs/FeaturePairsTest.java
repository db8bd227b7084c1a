package dev.punctual.internal.pairs;

import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.pairs.Features.Paused;
import dev.punctual.internal.pairs.Features.Plan;
import dev.punctual.internal.pairs.Features.Step;
import dev.punctual.internal.pairs.Model.Fire;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot.PausedFires;
import dev.punctual.internal.time.Nanos;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Draws a task's features and its life from a seed, and compares each driver with the {@link Model}: every attempt, every
 * outcome and the ledger. {@code -Dseeds} sets how many lives a driver leads, and {@code -DfirstSeed} repeats one.
 */
class FeaturePairsTest extends OnRig {

    private static final int SEEDS = Integer.getInteger("seeds", 400);
    private static final int FIRST_SEED = Integer.getInteger("firstSeed", 0);

    /** A life with a state directory waits for the disk. */
    private static final int COST_OF_DISK = 8;

    private static final int STEPS = 25;
    private static final long HORIZON = 200;

    @TempDir
    Path directory;

    private final List<String> story = new ArrayList<>();
    private Random random;
    private Features features;
    private Model model;
    private DrivenTask task;
    private boolean isRescheduled;

    @ParameterizedTest
    @EnumSource
    void theDriverAgreesWithTheModel(DriverKind driver) {
        int seeds = driver.hasDirectory() ? 1 + SEEDS / COST_OF_DISK : SEEDS;
        for (int seed = FIRST_SEED; seed < FIRST_SEED + seeds; seed++) {
            random = new Random(new SplittableRandom(seed).nextLong());
            features = new Features(random, driver);
            story.clear();
            log.clear();
            isRescheduled = false;
            try (DrivenTask driven = driver == DriverKind.TEXT
                    ? new TaskAsText(features)
                    : new TaskOnEngine(features, driver.hasDirectory() ? directory.resolve("seed" + seed) : null)) {
                task = driven;
                model = new Model(features, DrivenTask.START, task::jitterOf);
                live();
                if (driver == DriverKind.FORECAST) {
                    compareForecast((TaskOnEngine) task);
                }
            } catch (AssertionError | RuntimeException difference) {
                throw new AssertionError(
                        "%s differs from the model with seed %d: %s%n%s%n%s"
                                .formatted(driver, seed, features, String.join("\n", story), difference.getMessage()),
                        difference);
            }
        }
    }

    private void live() {
        // Half of the lives are read only at their end, since a reading settles the ledger and must change no count.
        boolean readsOften = random.nextBoolean();
        for (int step = 0; step < STEPS; step++) {
            advance(random.nextInt(random.nextBoolean() ? 4 : 20));
            if (!features.steps.isEmpty()) {
                take(features.steps.get(random.nextInt(features.steps.size())));
                advance(0);
            }
            assertSame(task.starts, model.starts);
            assertSame(task.ends, model.ends);
            if (readsOften || step == STEPS - 1) {
                assertSame(ledgerOf(task.fires()), model.ledger());
            }
        }
    }

    private void advance(long seconds) {
        model.advanceTo(model.now + seconds * Model.SECOND);
        task.advanceTo(model.now);
    }

    private void take(Step step) {
        // How another scheduler orders its waiting work, and ends it at a shutdown, is its own affair.
        boolean isPredictable = !features.isWatched || model.isThreadFree();
        switch (step) {
            case PAUSE -> pauseOrResume(Paused.TASK);
            case SHARED_PAUSE -> pauseOrResume(Paused.values()[1 + random.nextInt(3)]);
            case RIVAL -> rival(1L + random.nextInt(30));
            case RESCHEDULE -> {
                if (!isKeyPastItsEnd()) {
                    rescheduleOrReset();
                }
            }
            case RUN -> {
                if (isPredictable && steer(TaskAction.of(TaskAction.Kind.RUN, "ann"), !model.isFinished())) {
                    model.askForRun();
                }
            }
            case REPLAY -> {
                if (isPredictable && !model.fires.isEmpty()) {
                    replay();
                }
            }
            case INTERRUPT -> steer(TaskAction.of(TaskAction.Kind.INTERRUPT, "ann"), model.interrupt());
            case BLOCKER -> block(1L + random.nextInt(30));
            case DOWNTIME -> {
                if (isPredictable) {
                    restart(model.declared);
                }
            }
            case DEPLOY ->
                deploy(
                        features.plan.kind() == Features.Kind.ONCE
                                ? features.plan
                                : features.following(model.declared, random));
        }
    }

    private void pauseOrResume(Paused scope) {
        if (model.hasPause(scope) && random.nextInt(4) > 0) {
            steer(scope, TaskAction.of(TaskAction.Kind.RESUME, "ann"));
            model.resume(scope);
            return;
        }
        long until = random.nextBoolean() ? Model.NEVER : model.now + (1L + random.nextInt(30)) * Model.SECOND;
        boolean holds = random.nextBoolean() && !(features.isWatched && scope == Paused.TASK);
        Instant end = until == Model.NEVER ? null : Nanos.toInstant(until);
        steer(scope, TaskAction.pause("ann", null, end, holds ? PausedFires.HOLD : PausedFires.SKIP));
        if (features.isUnder(scope)) {
            model.pause(scope, until, holds);
        }
    }

    private void steer(Paused scope, TaskAction action) {
        if (scope == Paused.TASK) {
            steer(action, true);
            return;
        }
        tell(action.verb() + " " + scope + " " + Objects.requireNonNullElse(action.detail(), ""));
        // A reading puts a fire of this very instant before the action, where the model has it.
        task.fires();
        task.steerMany(
                switch (scope) {
                    case GROUP -> SharedPauses.ofGroup(DrivenTask.GROUP);
                    case METHOD -> SharedPauses.ofMethod(DrivenTask.METHOD);
                    default -> SharedPauses.ALL;
                },
                action);
    }

    private void rival(long seconds) {
        // The rival runs by hand, and a forecast plays no such run that has yet to start.
        if (model.takesRival() && (!features.isForeseeable || model.isThreadFree())) {
            tell("a rival for " + seconds + " s");
            model.rival(seconds);
            ((TaskOnEngine) task).rival(seconds);
        }
    }

    private void rescheduleOrReset() {
        boolean resets = isRescheduled && random.nextBoolean();
        Plan plan = resets ? model.declared : features.following(model.plan, random);
        TaskAction action = resets
                ? TaskAction.of(TaskAction.Kind.RESET, "ann")
                : TaskAction.reschedule("ann", task.scheduleOf(plan));
        if (steer(action, model.takesSchedule())) {
            isRescheduled = !resets;
            model.reschedule(plan);
        }
    }

    /** A replay runs exactly the fires that were due. Only one that reaches back to an earlier schedule may be refused. */
    private void replay() {
        int from = Math.max(0, model.fires.size() - 1 - random.nextInt(12));
        int to = features.isWatched ? from : Math.min(model.fires.size() - 1, from + random.nextInt(5));
        List<Fire> range = model.fires.subList(from, lastOfRange(from, to) + 1);
        Fire first = range.get(0);
        boolean isKnown = first.era() == model.era && first.isOneOfASeries();
        if (isKnown && random.nextInt(5) == 0) {
            steer(TaskAction.replay("ann", Nanos.toInstant(first.instant() + Model.SECOND / 2), null), false);
            return;
        }
        List<Long> expected = range.stream()
                .map(Fire::instant)
                .filter(fire -> range.size() == 1 || !features.isHoliday(fire / Model.SECOND))
                .toList();
        Instant until = range.size() == 1
                ? null
                : Nanos.toInstant(range.get(range.size() - 1).instant());
        TaskAction action = TaskAction.replay("ann", Nanos.toInstant(first.instant()), until);
        boolean isPossible = model.takesReplay() && !expected.isEmpty();
        if ((isKnown || !isPossible) ? steer(action, isPossible) : isAccepted(action)) {
            model.askForReplays(expected);
        }
    }

    /** Returns the index of the last fire of a range, which only a series has. */
    private int lastOfRange(int from, int to) {
        return model.fires.subList(from, to + 1).stream().allMatch(Fire::isOneOfASeries) ? to : from;
    }

    private void block(long seconds) {
        if (model.isThreadFree()) {
            tell("a blocker for " + seconds + " s");
            model.block(seconds);
            task.block(seconds);
        }
    }

    private void deploy(Plan plan) {
        if (features.steps.contains(Step.DOWNTIME) && random.nextInt(4) > 0) {
            isRescheduled &= plan.equals(model.declared);
            restart(plan);
        } else if (model.takesSchedule() && !isKeyPastItsEnd()) {
            isRescheduled &= plan.equals(model.declared);
            tell("a refresh to " + plan);
            model.declare(plan, model.now);
            task.redeclare(plan);
        }
    }

    /** Such a key goes on only by a put, which makes a new task. */
    private boolean isKeyPastItsEnd() {
        return features.isKey && model.isFinished() && model.takesSchedule();
    }

    private void restart(Plan plan) {
        long seconds = 1L + random.nextInt(random.nextBoolean() ? 6 : 60);
        tell("down for " + seconds + " s, then " + plan);
        model.restart(model.now + seconds * Model.SECOND, plan);
        task.restart(model.now, plan);
    }

    /** A forecast counts the fires of its horizon, and those that already wait. */
    private void compareForecast(TaskOnEngine engine) {
        tell("the forecast");
        Map<String, Long> before = model.ledger();
        model.advanceTo(model.now + HORIZON * Model.SECOND);
        Map<String, Long> expected = model.ledger();
        long waited = Objects.requireNonNullElse(before.remove("waiting"), 0L);
        before.forEach((fate, count) -> expected.merge(fate, -count, Long::sum));
        expected.merge("due", waited, Long::sum);
        expected.values().removeIf(count -> count == 0);
        assertSame(ledgerOf(engine.forecast(HORIZON)), expected);
    }

    private boolean steer(TaskAction action, boolean isToBeAccepted) {
        assertSame(isAccepted(action), isToBeAccepted);
        return isToBeAccepted;
    }

    private boolean isAccepted(TaskAction action) {
        tell(action.verb() + " " + Objects.requireNonNullElse(action.detail(), ""));
        try {
            task.steer(action);
            return true;
        } catch (IllegalArgumentException | IllegalStateException refusal) {
            tell("refused: " + refusal.getMessage());
            return false;
        }
    }

    private void tell(String step) {
        story.add("at " + (model.now - DrivenTask.START) / Model.SECOND + " s: " + step);
    }

    /** Shows only the first difference of two lists. */
    private <T> void assertSame(List<T> actual, List<T> expected) {
        int alike = 0;
        while (alike < Math.min(actual.size(), expected.size())
                && actual.get(alike).equals(expected.get(alike))) {
            alike++;
        }
        assertSame(
                actual.stream().skip(alike).findFirst(),
                expected.stream().skip(alike).findFirst());
    }

    private void assertSame(Object actual, Object expected) {
        if (!actual.equals(expected)) {
            tell("the comparison");
            throw new AssertionError("expected " + expected + "\n but was " + actual);
        }
    }

    private static Map<String, Long> ledgerOf(FireCounts fires) {
        Map<String, Long> ledger = new TreeMap<>(Map.of(
                "due",
                fires.due(),
                "started",
                fires.started(),
                "skipped",
                fires.skipped(),
                "waiting",
                fires.waiting()));
        fires.missedByReason()
                .forEach((reason, count) -> ledger.put(reason.name().toLowerCase(Locale.ROOT), count));
        ledger.values().removeIf(count -> count == 0);
        return ledger;
    }
}
