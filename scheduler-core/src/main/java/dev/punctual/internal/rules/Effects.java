package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a driver is to do after an event: record this, start that, wake the task then. */
public final class Effects {

    /** What to ask a custom trigger. The answer is a {@link TaskEvent.TriggerAnswered}. */
    public record TriggerQuestion(Schedule.Trigger trigger, Instant due, Instant start) {}

    // What the step needs on its way. They are here so that the state, which is old, points to nothing young.
    final Driver driver;

    /** Since when the task has waited for a thread, on the monotonic clock. */
    long waitingSince = Nanos.NEVER;

    /** Whether the schedule is about to change, so that the fires of an outage are not yet to be judged. */
    boolean keepsOutageFires;

    /** The settings that are about to come into force. They decide what is made up of an outage. */
    @Nullable
    TaskSettings afterOutage;

    /** When the event before this one was, on the wall clock. */
    long eventBefore;

    /** Since when there may have been an outage, if fires came in one. */
    long outageFrom = Nanos.NEVER;

    @Nullable
    AttemptStart start;

    @Nullable
    TriggerQuestion question;

    @Nullable
    RuntimeException refusal;

    long wakeAt;
    boolean interrupts;

    /** Nearly every step has one entry or none, so this becomes a list that can grow only at the second. */
    private List<LogEntry> entries = List.of();

    Effects(Driver driver) {
        this.driver = driver;
    }

    /** Returns what has happened, in order. */
    public List<LogEntry> entries() {
        return entries;
    }

    /** Returns the attempt to make now. */
    public @Nullable AttemptStart start() {
        return start;
    }

    /** Returns the monotonic time from which the task needs a thread, or {@link Nanos#NEVER}. */
    public long wakeAt() {
        return wakeAt;
    }

    public @Nullable TriggerQuestion question() {
        return question;
    }

    /** Says whether the attempts in progress are to be interrupted. */
    public boolean interrupts() {
        return interrupts;
    }

    /**
     * Throws if the event was an action that cannot apply. Time has passed all the same, so record the entries first.
     *
     * @throws IllegalStateException if the task cannot take the action now
     * @throws IllegalArgumentException if an argument is wrong
     */
    public void throwIfRefused() {
        if (refusal != null) {
            throw refusal;
        }
    }

    void log(LogEntry entry) {
        if (entries.isEmpty()) {
            entries = List.of(entry);
            return;
        }
        if (entries.size() == 1) {
            entries = new ArrayList<>(entries);
        }
        entries.add(entry);
    }
}
