package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.PausedFires;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an operator or a program asks of a task.
 *
 * @param by who asks and how, such as {@code admin over HTTP}
 * @param schedule the new one, for a reschedule
 * @param reason for a pause
 * @param due the first fire to replay
 * @param until when a pause ends by itself, or the end of a range to replay
 * @param fires what a pause does to the fires in it
 */
public record TaskAction(
        Kind kind,
        String by,
        @Nullable Schedule schedule,
        @Nullable String reason,
        @Nullable Instant due,
        @Nullable Instant until,
        PausedFires fires) {

    public static final int LONGEST_REASON = 500;
    private static final int LONGEST_ASKER = 200;

    /** The actions. */
    public enum Kind {
        PAUSE,
        RESUME,
        RUN,
        RESCHEDULE,
        RESET,
        INTERRUPT,
        REPLAY
    }

    public TaskAction {
        if (reason != null && reason.length() > LONGEST_REASON) {
            throw new IllegalArgumentException(
                    "A reason has at most " + LONGEST_REASON + " characters, but this one has " + reason.length());
        }
        by = Failures.shorten(by, LONGEST_ASKER);
    }

    /** Returns an action that takes no argument. */
    public static TaskAction of(Kind kind, String by) {
        return new TaskAction(kind, by, null, null, null, null, PausedFires.SKIP);
    }

    public static TaskAction pause(String by, @Nullable String reason, @Nullable Instant until) {
        return pause(by, reason, until, PausedFires.SKIP);
    }

    public static TaskAction pause(String by, @Nullable String reason, @Nullable Instant until, PausedFires fires) {
        return new TaskAction(Kind.PAUSE, by, null, reason, null, until, fires);
    }

    public static TaskAction reschedule(String by, Schedule schedule) {
        return new TaskAction(Kind.RESCHEDULE, by, schedule, null, null, null, PausedFires.SKIP);
    }

    public static TaskAction replay(String by, Instant due, @Nullable Instant until) {
        return new TaskAction(Kind.REPLAY, by, null, null, due, until, PausedFires.SKIP);
    }

    /** Returns the action's name as requests spell it. */
    public String verb() {
        return kind.name().toLowerCase(Locale.ROOT);
    }

    /** Returns the arguments in words, or null if there are none. */
    public @Nullable String detail() {
        String words = Stream.of(
                        schedule,
                        due,
                        until == null ? null : "until " + until,
                        fires == PausedFires.HOLD ? "holding its fires" : null,
                        reason == null ? null : "(" + reason + ")")
                .filter(Objects::nonNull)
                .map(String::valueOf)
                .collect(Collectors.joining(" "));
        return words.isEmpty() ? null : words;
    }

    void checkEnd(long now) {
        if (kind == Kind.PAUSE && until != null && Nanos.sinceEpoch(until) <= now) {
            throw new IllegalArgumentException("A pause must end in the future, and " + until + " has passed");
        }
    }

    Pause toPause(long now, @Nullable String scope) {
        return new Pause(by, Nanos.toInstant(now), reason, until, fires, scope);
    }
}
