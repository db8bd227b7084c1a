package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSnapshot.PausedFires;
import dev.punctual.internal.rules.TaskState;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change to a row, which can wait in the table of commands. Its text is a line of fields, and perhaps a body.
 *
 * @param time when it was asked for
 * @param body a task's state, for a declaration, and a schedule for a reschedule
 */
record Command(Kind kind, long time, List<@Nullable String> fields, String body) {

    /** What a command does. */
    enum Kind {
        /** Makes the row, or declares its task anew. */
        PUT,
        /** Is {@link #PUT}, but also moves a one-time task's fire, unless its run has begun. */
        MOVE,
        REMOVE,
        /** An action. */
        ASK
    }

    private static final String NONE = "~";

    /** Returns a command that holds the state in which a new row would begin. */
    static Command declaring(Kind kind, Declaration declaration, long now) {
        Moment moment = Moment.at(now);
        TaskState fresh = new TaskState(new TaskRecord("", moment), declaration, 0, moment);
        fresh.on(Signal.BEGUN, moment, Driver.NONE);
        return new Command(kind, now, List.of(declaration.initialDelay().toString()), OpenRow.CODEC.write(fresh));
    }

    static Command removing(long now) {
        return new Command(Kind.REMOVE, now, List.of(), "");
    }

    static Command asking(TaskAction action, long now) {
        return new Command(
                Kind.ASK,
                now,
                Stream.of(action.kind(), action.by(), action.reason(), action.due(), action.until(), action.fires())
                        .<@Nullable String>map(field -> field == null ? null : field.toString())
                        .toList(),
                action.schedule() == null ? "" : StateCodec.write(action.schedule()));
    }

    static Command parse(String text) {
        int endOfLine = text.indexOf('\n');
        String[] fields = text.substring(0, endOfLine).split(" ", -1);
        return new Command(
                Kind.valueOf(fields[0]),
                Long.parseLong(fields[1]),
                Stream.of(fields)
                        .skip(2)
                        .<@Nullable String>map(
                                field -> field.equals(NONE) ? null : URLDecoder.decode(field, StandardCharsets.UTF_8))
                        .toList(),
                text.substring(endOfLine + 1));
    }

    String toText() {
        StringBuilder text = new StringBuilder().append(kind).append(' ').append(time);
        fields.forEach(field ->
                text.append(' ').append(field == null ? NONE : URLEncoder.encode(field, StandardCharsets.UTF_8)));
        return text.append('\n').append(body).toString();
    }

    Duration initialDelay() {
        return Duration.parse(fields.get(0));
    }

    TaskAction action() {
        return new TaskAction(
                TaskAction.Kind.valueOf(fields.get(0)),
                Objects.requireNonNull(fields.get(1)),
                body.isEmpty() ? null : OpenRow.CODEC.readSchedule(body),
                fields.get(2),
                instant(fields.get(3)),
                instant(fields.get(4)),
                PausedFires.valueOf(fields.get(5)));
    }

    private static @Nullable Instant instant(@Nullable String field) {
        return field == null ? null : Instant.parse(field);
    }
}
