package dev.punctual.internal.rules;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A task that is kept as text between events, as in a cluster's row. Its times are seconds since {@link Rig#START}. */
public final class StoredTask implements Driver {

    public final List<LogEntry> events = new ArrayList<>();
    public SharedPauses pauses = SharedPauses.NONE;
    public String method;

    private final long seed;
    private Declaration own;
    private String text;
    private String log = "";
    private Outage outage;

    public StoredTask(Schedule schedule, TaskSettings settings, long initialDelay) {
        this(new Declaration(schedule, Duration.ofSeconds(initialDelay), settings), 0, at(0));
    }

    public StoredTask(Declaration declared, long seed, Moment now) {
        this.own = declared;
        this.seed = seed;
        TaskState state = new TaskState(new TaskRecord("task", now), declared, seed, now);
        state.on(Signal.BEGUN, now, this);
        text = Rig.CODEC.write(state);
    }

    public static Moment at(long second) {
        return Moment.at(Nanos.sinceEpoch(Rig.START.plusSeconds(second)));
    }

    @Override
    public Outage outage() {
        return outage;
    }

    @Override
    public boolean keepsState() {
        return true;
    }

    @Override
    public String replica() {
        return "a";
    }

    @Override
    public SharedPauses sharedPauses() {
        return pauses;
    }

    @Override
    public String method() {
        return method;
    }

    public TaskState open() {
        return Rig.CODEC.read(text, new StateCodec.Opener("task", own, seed, Moment::at));
    }

    /** Reads the state, gives it an event, and writes it. The event may name a run, which is new at each reading. */
    public Effects sendFor(Moment now, Function<TaskState, TaskEvent> event) {
        TaskState state = open();
        Effects effects = state.on(event.apply(state), now, this);
        text = Rig.CODEC.write(state);
        events.addAll(effects.entries());
        String lines = LogCodec.write(effects.entries());
        log += log.isEmpty() || lines.isEmpty() ? lines : "\n" + lines;
        return effects;
    }

    public Effects send(long second, TaskEvent event) {
        return sendFor(at(second), state -> event);
    }

    /** Sends an event that ends a time with no replica, which began at the last event. */
    public void sendAfterOutage(long second, TaskEvent event) {
        send(second, event, new Outage(open().now().wall(), at(second).wall()));
    }

    void send(long second, TaskEvent event, Outage known) {
        outage = known;
        send(second, event);
        outage = null;
    }

    /** Starts a release that declares the task so, after an outage since the last event. */
    public void deploy(long second, Declaration declared) {
        own = declared;
        sendAfterOutage(second, new TaskEvent.Declared(declared));
    }

    public AttemptStart start(long second) {
        return send(second, Signal.THREAD_FREE).start();
    }

    public void end(long second, AttemptResult result) {
        sendFor(at(second), state -> new TaskEvent.AttemptEnded(state.openRun(), result, false));
    }

    public TaskSnapshot snapshot(long second) {
        send(second, Signal.TIME_PASSED);
        return TaskSnapshot.of(
                List.of(open()),
                LogCodec.read(log, new TaskLog()),
                List.of(),
                at(second).nanos());
    }
}
