package dev.punctual.internal.pairs;

import dev.punctual.CurrentFire;
import dev.punctual.PunctualExecutor;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.OtherScheduler;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.engine.Watch;
import dev.punctual.internal.forecast.Forecast;
import dev.punctual.internal.forecast.Forecaster;
import dev.punctual.internal.pairs.Features.Plan;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.state.StateDirectory;
import dev.punctual.internal.time.Nanos;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A task on an engine of one thread, or watched on an executor of one thread that keeps to Spring's timeline. */
final class TaskOnEngine extends DrivenTask {

    private static final String NAME = METHOD + ".a";

    private final Path directory;
    private Rig rig;
    private StateDirectory store;
    private PunctualExecutor other;
    private int rivals;

    /** Takes null for no state directory. */
    TaskOnEngine(Features features, Path directory) {
        super(features);
        this.directory = directory;
        start(START, features.plan);
    }

    @Override
    void advanceTo(long time) {
        rig.time.advanceTo(Nanos.toInstant(time));
    }

    @Override
    void steer(TaskAction action) {
        rig.task(NAME).steer(action);
    }

    @Override
    void steerMany(String scope, TaskAction action) {
        rig.engine.fleet().steerNodeTasks(scope, action);
    }

    /** Has another member ask for the group's place. It has its own thread, and runs by hand so that no pause stops it. */
    void rival(long seconds) {
        String name = "rival" + rivals++;
        Tuning tuning = new Tuning().group(GROUP.id(), 1).dedicated().expected(seconds);
        rig.add(name, Schedule.ONCE, Model.DAY, tuning, Rig.taking(seconds));
        rig.steer(name, TaskAction.Kind.RUN);
    }

    @Override
    void block(long seconds) {
        if (other == null) {
            rig.engine.scheduleOnce(Rig.taking(seconds), Duration.ZERO);
        } else {
            other.submit(() -> {
                VirtualTime.sleep(Rig.seconds(seconds));
                return null;
            });
        }
    }

    @Override
    void redeclare(Plan plan) {
        rig.task(NAME).redeclare(before -> declarationOf(plan));
    }

    @Override
    void restart(long time, Plan plan) {
        close();
        start(time, plan);
    }

    @Override
    FireCounts fires() {
        return rig.snapshot(NAME).fires();
    }

    @Override
    long seed() {
        return rig.seedOf(NAME);
    }

    /** Returns the fires that the forecast expects, which are none if it leaves the task out. */
    FireCounts forecast(long seconds) {
        return Forecaster.forecast(rig.engine, Rig.seconds(seconds), null).tasks().stream()
                .filter(task -> task.name().equals(NAME))
                .map(Forecast.Task::fires)
                .reduce(FireCounts.NONE, FireCounts::plus);
    }

    @Override
    public void close() {
        if (other != null) {
            other.shutdownNow();
        }
        rig.close();
        try {
            if (store != null) {
                store.close();
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void start(long time, Plan plan) {
        rig = new Rig(1);
        advanceTo(time);
        rig.engine.onEvent((name, entry) -> {
            if (name.equals(NAME)) {
                hear(entry);
            }
        });
        if (directory != null) {
            store = new StateDirectory(directory, Rig.CODEC);
            rig.engine.keepStateIn(store);
        }
        TaskSpec spec = new TaskSpec(NAME, declarationOf(plan), false, attempt -> work());
        if (features.isWatched) {
            watch(spec, plan);
        } else {
            rig.engine.scheduleKey(features.isKey ? METHOD : NAME, spec);
        }
    }

    private void work() throws InterruptedException {
        int index = starts.size();
        CurrentFire fire = CurrentFire.get();
        starts.add(new Model.Start(
                Nanos.sinceEpoch(rig.time.now()), Nanos.sinceEpoch(fire.due()), fire.attempt(), fire.manual()));
        VirtualTime.sleep(Rig.seconds(features.duration(index)));
        if (features.reportsFailure(index)) {
            fire.fail("as drawn");
        }
        if (features.fails(index)) {
            throw new IllegalStateException("as drawn");
        }
    }

    private void watch(TaskSpec spec, Plan plan) {
        other = PunctualExecutor.builder().virtualTime(rig.time).build();
        Watch watch = rig.engine.watch(spec, new OtherScheduler("own", () -> 1, other), false);
        Runnable call = () -> {
            try {
                watch.run();
            } catch (RuntimeException handled) {
                // Spring's error handler lets a repeating task go on.
            }
        };
        switch (plan.kind()) {
            case CRON -> callByCron(call, plan, features.initialDelay);
            case RATE -> other.scheduleAtFixedRate(call, features.initialDelay, plan.period(), TimeUnit.SECONDS);
            case DELAY -> other.scheduleWithFixedDelay(call, features.initialDelay, plan.period(), TimeUnit.SECONDS);
            default -> other.schedule(call, features.initialDelay, TimeUnit.SECONDS);
        }
    }

    private void callByCron(Runnable call, Plan cron, long delay) {
        long now = Nanos.sinceEpoch(rig.time.now());
        long fire = Rig.fires(cron.period(), cron.phase()).after(now + delay * Nanos.SECOND);
        other.schedule(
                () -> {
                    call.run();
                    callByCron(call, cron, 0);
                },
                fire - now,
                TimeUnit.NANOSECONDS);
    }
}
