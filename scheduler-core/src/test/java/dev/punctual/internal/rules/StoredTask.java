package dev.punctual.internal.rules;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** A task that is kept as text between steps, as in a cluster's row. Its times are seconds since {@link Rig#START}. */
public final class StoredTask {

    static final StateCodec CODEC = new StateCodec(
            (expression, zone, dst) -> (Schedule.Cron) Rig.cron(Long.parseLong(expression.replaceAll("\\D", ""))));

    public final List<TaskEvent> events = new ArrayList<>();
    private final TaskSettings settings;
    private String text;

    public StoredTask(Schedule schedule, TaskSettings settings, long initialDelay) {
        this.settings = settings;
        TaskState state = new TaskState(new TaskRecord("task", event -> {}, at(0)), schedule, settings, 0, at(0));
        state.begin(Duration.ofSeconds(initialDelay));
        text = StateCodec.write(state);
    }

    public static Moment at(long second) {
        return Moment.at(Nanos.sinceEpoch(Rig.START.plusSeconds(second)));
    }

    static TaskState open(String text, TaskSettings own, Consumer<TaskEvent> events) {
        return CODEC.read(text, new StateCodec.Opener("task", new Schedule.None(), own, 0, Moment::at, events));
    }

    /** Reads, settles, takes the step, and writes unless it throws. */
    public <T> T get(long second, Function<TaskState, T> step) {
        TaskState state = open(text, settings, events::add);
        state.settle(at(second), Contention.UNKNOWN);
        T result = step.apply(state);
        text = StateCodec.write(state);
        return result;
    }

    public void step(long second, Consumer<TaskState> step) {
        get(second, state -> {
            step.accept(state);
            return null;
        });
    }

    public AttemptStart start(long second) {
        return get(second, state -> state.start("a"));
    }

    public TaskSnapshot snapshot(long second) {
        return get(second, state -> state.snapshot(List.of(), state.now().nanos()));
    }

    String text() {
        return text;
    }
}
