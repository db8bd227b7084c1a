package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.Fleet;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.findings.Findings;
import dev.punctual.internal.forecast.Forecaster;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.KeySchedule;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskDetails;
import dev.punctual.spring.TaskFindings;
import dev.punctual.spring.TaskForecast;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.registration.EngineAccess;
import dev.punctual.spring.internal.spelling.Spelling;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** The one path by which code, HTTP and JMX steer a task, so that all three are checked and logged alike. */
public final class EngineTaskControl implements TaskControl {

    /** Asked late, so that a customizer of the scheduler can depend on this bean. */
    private final EngineAccess access;

    private final Iterable<HealthDetails> stores;
    private final Asker asker;

    public EngineTaskControl(EngineAccess access, Iterable<HealthDetails> stores) {
        this(access, stores, Asker.CODE);
    }

    private EngineTaskControl(EngineAccess access, Iterable<HealthDetails> stores, Asker asker) {
        this.access = access;
        this.stores = stores;
        this.asker = asker;
    }

    /** Returns a control whose actions are recorded and logged under another asker. */
    public EngineTaskControl askedBy(Asker other) {
        return new EngineTaskControl(access, stores, other);
    }

    /**
     * Finds a task.
     *
     * @throws NoSuchElementException if none has the name
     */
    public ManagedTask task(String name) {
        return access.engine()
                .task(name)
                .orElseThrow(() -> new NoSuchElementException("No task is named '" + name + "'"));
    }

    @Override
    public List<String> names() {
        return access.engine().tasks().stream().map(ManagedTask::name).toList();
    }

    @Override
    public TaskStatus status(String name) {
        return PublicStatus.statusOf(task(name).snapshot());
    }

    @Override
    public TaskDetails details(String name) {
        ManagedTask task = task(name);
        return new PublicStatus(task.snapshot(), task.locate());
    }

    /** It is never a cached one, so that a test sees the schedule or the run that it has just caused. */
    @Override
    public TaskForecast forecast(Duration horizon) {
        return TaskForecastCopy.of(Forecaster.forecast(access.engine(), horizon, null));
    }

    @Override
    public TaskFindings findings(Duration range) {
        return new TaskFindingsCopy(Findings.of(access.engine(), stores, range));
    }

    @Override
    public void pause(String name) {
        pause(name, null, null);
    }

    @Override
    public void pause(String name, @Nullable String reason, @Nullable Instant until) {
        pause(name, reason, until, PausedFires.SKIP);
    }

    @Override
    public void pause(String name, @Nullable String reason, @Nullable Instant until, PausedFires fires) {
        steer(name, pausing(reason, until, fires));
    }

    @Override
    public void pauseAll() {
        pauseAll(null, null, PausedFires.SKIP);
    }

    @Override
    public void pauseAll(@Nullable String reason, @Nullable Instant until, PausedFires fires) {
        steerAll(pausing(reason, until, fires));
    }

    @Override
    public void resumeAll() {
        steerAll(TaskAction.of(Kind.RESUME, asker.by()));
    }

    @Override
    public void pauseGroup(String group, @Nullable String reason, @Nullable Instant until, PausedFires fires) {
        steerGroup(group, pausing(reason, until, fires));
    }

    @Override
    public void resumeGroup(String group) {
        steerGroup(group, TaskAction.of(Kind.RESUME, asker.by()));
    }

    @Override
    public void drain() {
        fleet().setDraining(true);
        Log.info("This replica starts no further cluster run, as asked " + asker.inTheLog());
    }

    @Override
    public void undrain() {
        fleet().setDraining(false);
        Log.info("This replica starts cluster runs again, as asked " + asker.inTheLog());
    }

    @Override
    public int runningHere() {
        return fleet().runningHere();
    }

    @Override
    public void resume(String name) {
        steer(name, TaskAction.of(Kind.RESUME, asker.by()));
    }

    @Override
    public void run(String name) {
        steer(name, TaskAction.of(Kind.RUN, asker.by()));
    }

    @Override
    public void interrupt(String name) {
        steer(name, TaskAction.of(Kind.INTERRUPT, asker.by()));
    }

    @Override
    public void replay(String name, Instant due) {
        steer(name, TaskAction.replay(asker.by(), due, null));
    }

    @Override
    public void replay(String name, Instant due, Instant until) {
        steer(name, TaskAction.replay(asker.by(), due, until));
    }

    @Override
    public void rescheduleWithCron(String name, String expression, ZoneId zone) {
        reschedule(name, KeySchedule.cron(expression, zone));
    }

    @Override
    public void rescheduleAtFixedRate(String name, Duration period) {
        reschedule(name, KeySchedule.fixedRate(period));
    }

    @Override
    public void rescheduleWithFixedDelay(String name, Duration delay) {
        reschedule(name, KeySchedule.fixedDelay(delay));
    }

    @Override
    public void reschedule(String name, KeySchedule schedule) {
        reschedule(name, replacement(name, schedule));
    }

    @Override
    public List<Instant> preview(String name, KeySchedule schedule) {
        return replacement(name, schedule).upcomingIfSetAt(Nanos.sinceEpoch(clock().instant()));
    }

    public void reschedule(String name, Schedule schedule) {
        boolean isKey = KeyedMethod.methodOf(access.engine(), name).isPresent();
        steer(name, TaskAction.reschedule(asker.by(), isKey ? NewSchedules.forKey(schedule) : schedule));
    }

    @Override
    public void reset(String name) {
        steer(name, TaskAction.of(Kind.RESET, asker.by()));
    }

    private Schedule replacement(String name, KeySchedule given) {
        Assert.notNull(given, "The schedule is null");
        Assert.isNull(given.once(), "A reschedule takes a cron, a fixed rate or a fixed delay, and no single instant");
        TaskSnapshot task = task(name).snapshot();
        return NewSchedules.replacing(
                task,
                NewSchedules.undated(given, task.settings()),
                NewSchedules.datesOf(given, task.settings(), clock().getZone()));
    }

    private Clock clock() {
        return access.engine().timebase().clock();
    }

    private void steer(String name, TaskAction action) {
        ManagedTask task = task(name);
        task.steer(action);
        log("Task '" + name + "'", action);
    }

    private void steerAll(TaskAction action) {

        fleet().steerAll(action);
        log("Everything", action);
    }

    private void steerGroup(String name, TaskAction action) {
        Assert.notNull(name, "The group is null");
        List<GroupName> groups = fleet().groupNames();
        GroupName group = groups.stream()
                .filter(known -> known.id().equals(Spelling.uniform(name)))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "No task is in the group '" + Log.oneLine(StringUtils.truncate(name, 100)) + "'. "
                                + (groups.isEmpty() ? "There are no groups" : "The groups are " + groups)));
        fleet().steerGroup(group, action);
        log("Group '" + group + "'", action);
    }

    private TaskAction pausing(@Nullable String reason, @Nullable Instant until, PausedFires fires) {
        Assert.notNull(fires, "'fires' is null. It must be SKIP or HOLD");
        return TaskAction.pause(
                asker.by(),
                reason == null || reason.isBlank() ? null : reason,
                until,
                TaskSnapshot.PausedFires.valueOf(fires.name()));
    }

    private Fleet fleet() {
        return access.engine().fleet();
    }

    private void log(String subject, TaskAction action) {
        String detail = action.detail() == null ? "" : " " + action.detail();
        Log.info(subject + " was " + done(action.kind()) + detail + ", as asked " + asker.inTheLog());
    }

    private static String done(Kind kind) {
        return switch (kind) {
            case PAUSE -> "paused";
            case RESUME -> "resumed";
            case RUN -> "given a manual run";
            case RESCHEDULE -> "rescheduled to";
            case RESET -> "reset to its declared schedule";
            case INTERRUPT -> "interrupted";
            case REPLAY -> "given a replay of";
        };
    }
}
