package dev.punctual.internal.rules;

import static dev.punctual.internal.engine.Rig.START;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** A driver cannot call a state in a wrong order. Events come at random here, on clocks that step and go back. */
class AnyEventTest implements Driver {

    private static final int SEEDS = Integer.getInteger("seeds", 1_000);
    private static final int EVENTS = 80;

    private final List<OpenRun> runs = new ArrayList<>();
    private final List<String> story = new ArrayList<>();
    private Random random;
    private TaskState state;
    private long nanos;
    private long offset;
    private long holiday;
    private boolean stopped;
    private boolean watches;
    private boolean keepsState;
    private Outage outage;

    @Override
    public boolean isStopped() {
        return stopped;
    }

    @Override
    public boolean onlyWatches() {
        return watches;
    }

    @Override
    public boolean keepsState() {
        return keepsState;
    }

    @Override
    public Outage outage() {
        return outage;
    }

    @Test
    void theLedgerAddsUpAndNoAttemptStartsBesideAnother() {
        for (int seed = 0; seed < SEEDS; seed++) {
            try {
                play(seed);
            } catch (AssertionError | RuntimeException failure) {
                throw new AssertionError("Seed " + seed + ": " + failure + "\n" + String.join("\n", story), failure);
            }
        }
    }

    private void play(int seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        runs.clear();
        story.clear();
        nanos = 0;
        offset = Nanos.sinceEpoch(START);
        holiday = 0;
        stopped = false;
        watches = random.nextInt(4) == 0;
        keepsState = random.nextBoolean();
        state = new TaskState(new TaskRecord("task", now()), declaration(), seed, now());
        OpenRun inAttempt = null;
        long logged = 0;
        for (int step = 0; step < EVENTS; step++) {
            FireCounts before = state.record().fires();
            changeSurroundings();
            TaskEvent event = step == 1 ? Signal.BEGUN : event();
            story.add(Nanos.toInstant(now().wall()) + " " + event);
            Effects effects = state.on(event, now(), this);

            inAttempt = endsAttempt(event, inAttempt) ? null : inAttempt;
            AttemptStart start = effects.start();
            // Once its task has ended, another scheduler's calls go through uncounted.
            if (start != null && !(watches && state.isFinished())) {
                assertThat(inAttempt).as("the attempt in progress").isNull();
                inAttempt = start.run();
                runs.add(inAttempt);
            }
            FireCounts after = state.record().fires();
            logged +=
                    effects.entries().stream().mapToLong(AnyEventTest::firesIn).sum();
            assertThat(after.addsUp()).as("%s adds up", after).isTrue();
            assertThat(logged).as("the fires in the log").isEqualTo(after.due() - after.waiting());
            assertThat(List.of(
                            after.waiting(),
                            after.due() - before.due(),
                            after.started() - before.started(),
                            after.skipped() - before.skipped(),
                            after.missed() - before.missed()))
                    .allMatch(count -> count >= 0);
        }
        StateCodec.Opener opener = new StateCodec.Opener("task", state.declaration(), seed, Moment::at);
        assertThat(Rig.CODEC.read(Rig.CODEC.write(state), opener).record().due())
                .isEqualTo(state.record().due());
    }

    private boolean endsAttempt(TaskEvent event, OpenRun run) {
        return event == Signal.NOT_STARTED
                || event instanceof TaskEvent.ClaimLost
                || event instanceof TaskEvent.Restarted
                || (event instanceof TaskEvent.AttemptEnded ended && ended.run().equals(run))
                || (event instanceof TaskEvent.ReturnedEarly early
                        && early.run().equals(run)
                        && state.settings().retry().maxAttempts() == 1);
    }

    private static long firesIn(LogEntry entry) {
        if (entry instanceof LogEntry.Started started) {
            return started.isFire() ? 1 : 0;
        }
        return entry instanceof LogEntry.Missed missed
                ? missed.count()
                : entry instanceof LogEntry.Skipped skipped ? skipped.count() : 0;
    }

    private void changeSurroundings() {
        long last = now().wall();
        nanos += random.nextInt(-1, 8) * Nanos.SECOND;
        offset += random.nextInt(20) == 0 ? random.nextInt(-100, 100) * Nanos.SECOND : 0;
        outage = random.nextInt(10) == 0 ? new Outage(last, now().wall()) : null;
        stopped = !watches && random.nextInt(stopped ? 2 : 20) == 0;
        holiday += random.nextInt(15) == 0 ? 1 : 0;
    }

    private TaskEvent event() {
        OpenRun run = runs.isEmpty() ? null : runs.get(Math.max(0, runs.size() - (random.nextInt(4) == 0 ? 2 : 1)));
        Failure failure = new Failure(START, "Boom", null);
        int choice = random.nextInt(24);
        return switch (run == null && choice < 6 ? 23 : choice) {
            case 0, 1 -> new TaskEvent.AttemptEnded(run, AttemptResult.SUCCESS, random.nextInt(5) == 0);
            case 2, 3 -> new TaskEvent.AttemptEnded(run, AttemptResult.failed(Outcome.FAILURE, failure), false);
            case 4 -> new TaskEvent.AttemptEnded(run, AttemptResult.LOCKED_OUT, false);
            case 5 -> new TaskEvent.ReturnedEarly(run);
            case 6 -> new TaskEvent.ClaimLost();
            case 7 -> new TaskEvent.TriggerAnswered(random.nextInt(5) == 0 ? null : nearby());
            case 8 ->
                random.nextInt(10) == 0 ? new TaskEvent.Faulted(failure) : new TaskEvent.Reseeded(random.nextLong());
            case 9 -> new TaskEvent.Declared(declaration());
            case 10 -> new TaskEvent.Restarted(declaration(), random.nextBoolean(), random.nextInt(4) == 0);
            case 11 -> Signal.values()[random.nextInt(Signal.values().length)];
            case 12, 13 -> Signal.BEGUN;
            case 14, 15, 16, 17 -> new TaskEvent.Asked(action(), random.nextInt(8) > 0, null);
            default -> watches && random.nextBoolean() ? Signal.FIRED_ELSEWHERE : Signal.THREAD_FREE;
        };
    }

    private TaskAction action() {
        Kind kind = Kind.values()[random.nextInt(Kind.values().length)];
        return switch (kind) {
            case PAUSE -> TaskAction.pause("ann", null, random.nextBoolean() ? null : nearby());
            case RESCHEDULE -> TaskAction.reschedule("ann", schedule());
            case REPLAY -> TaskAction.replay("ann", nearby(), random.nextBoolean() ? null : nearby());
            default -> TaskAction.of(kind, "ann");
        };
    }

    private Declaration declaration() {
        Tuning tuning = new Tuning()
                .misfire(random.nextBoolean() ? null : Misfire.values()[random.nextInt(3)])
                .catchUpLimit(random.nextBoolean() ? null : 2)
                .jitter(random.nextBoolean() ? 0 : 3)
                .retry(1 + random.nextInt(3), 2)
                .maxSilence(20)
                .onCrash(OnCrash.values()[random.nextInt(2)]);
        if (random.nextBoolean()) {
            tuning.skipWhen(fire -> (fire.getEpochSecond() / 5 + holiday) % 3 == 0);
        }
        if (random.nextInt(10) == 0) {
            tuning.disabled();
        }
        return new Declaration(schedule(), Rig.seconds(random.nextInt(5)), tuning.build());
    }

    private Schedule schedule() {
        long period = 1L + random.nextInt(6);
        return switch (random.nextInt(10)) {
            case 0 -> Schedule.NONE;
            case 1 -> random.nextBoolean() ? Schedule.ONCE : Schedule.onceAt(nearby());
            case 2 -> Schedule.custom("own", nearby(), (due, start, end) -> null);
            case 3 -> Rig.delay(period);
            case 4, 5 -> Rig.rate(period);
            default -> Rig.cron(period);
        };
    }

    private Instant nearby() {
        return Nanos.toInstant(now().wall()).plusSeconds(random.nextInt(-20, 20));
    }

    private Moment now() {
        return new Moment(nanos, nanos + offset, offset, Moment.Stall.NONE);
    }
}
