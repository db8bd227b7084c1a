package dev.punctual.internal.rules;

import dev.punctual.internal.rules.LineFormat.Reader;
import dev.punctual.internal.rules.LineFormat.Writer;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pauses of many tasks at once: of everything, of a group, or of a method's keys. Immutable.
 *
 * <p>No task is written when one begins or ends. Each is a span of time, which a task applies to its own fires when it is
 * next looked at, so a million keys are paused as quickly as one. Pauses that have ended are kept for that.
 */
public final class SharedPauses {

    public static final SharedPauses NONE = new SharedPauses(List.of());

    /** The scope of every task that takes the defaults, and of every key. */
    public static final String ALL = "all";

    private static final int MOST_ENDED = 100;

    /** Oldest first. Each has its start and its scope. */
    private final List<Pause> pauses;

    private final long lastEnd;

    /** Those of a group that a task has left, ended when it did. */
    private final List<Pause> ofFormerGroup;

    private SharedPauses(List<Pause> pauses) {
        this(pauses, List.of());
    }

    private SharedPauses(List<Pause> pauses, List<Pause> ofFormerGroup) {
        this.pauses = pauses;
        this.ofFormerGroup = ofFormerGroup;
        this.lastEnd = pauses.stream().mapToLong(Pause::endNanos).max().orElse(Long.MIN_VALUE);
    }

    public static String ofGroup(GroupName group) {
        return ofGroup(group.id());
    }

    private static String ofGroup(String id) {
        return "group " + id;
    }

    public static String ofMethod(String method) {
        return "method " + method;
    }

    /** Reads what {@link #toText()} gave. Damaged text throws a runtime exception. */
    public static SharedPauses parse(String text) {
        Reader in = new Reader(text);
        List<Pause> pauses = new ArrayList<>();
        while (in.hasLine()) {
            pauses.add(StateCodec.readPause(in.line("pause")));
        }
        return new SharedPauses(List.copyOf(pauses));
    }

    public String toText() {
        Writer out = new Writer(0);
        pauses.forEach(pause -> StateCodec.write(pause, out.line("pause")));
        return out.toString();
    }

    /**
     * Returns the pauses after a pause or a resume of a scope. Either ends the one that the scope has.
     *
     * @throws IllegalArgumentException if the pause would end in the past
     */
    public SharedPauses after(TaskAction action, String scope, long now) {
        action.checkEnd(now);
        List<Pause> next = new ArrayList<>();
        for (Pause pause : pauses) {
            next.add(
                    scope.equals(pause.scope()) && pause.endNanos() > now
                            ? pause.endedAt(Nanos.toInstant(now))
                            : pause);
        }
        if (action.kind() == TaskAction.Kind.PAUSE) {
            next.add(action.toPause(now, scope));
        }
        List<Pause> ended = next.stream()
                .filter(pause -> pause.endNanos() <= now)
                .sorted(Comparator.comparingLong(Pause::endNanos))
                .toList();
        next.removeAll(ended.subList(0, Math.max(0, ended.size() - MOST_ENDED)));
        return new SharedPauses(List.copyOf(next));
    }

    /** Leaves out those that had ended by a later time than now, so that a clock that is set back brings none back. */
    public SharedPauses withoutEnded(long now, long later) {
        return now >= later
                ? this
                : new SharedPauses(pauses.stream()
                        .filter(pause -> pause.endNanos() <= now || pause.endNanos() > later)
                        .toList());
    }

    /** Returns the pauses for a task that left a group at the time, and has yet to account for its fires before that. */
    public SharedPauses afterLeaving(String groupId, long time) {
        List<Pause> former = pauses.stream()
                .filter(pause -> ofGroup(groupId).equals(pause.scope()) && pause.startNanos() < time)
                .map(pause -> pause.endNanos() > time ? pause.endedAt(Nanos.toInstant(time)) : pause)
                .toList();
        return former.isEmpty() ? this : new SharedPauses(pauses, former);
    }

    /** Returns those that have not ended by the time. */
    public List<Pause> inForce(long now) {
        return pauses.stream().filter(pause -> pause.endNanos() > now).toList();
    }

    public boolean isInForce(String scope, long now) {
        return inForce(now).stream().anyMatch(pause -> scope.equals(pause.scope()));
    }

    /** Says whether a scope has been paused, and is no longer. */
    public boolean hasEnded(String scope, long now) {
        return !isInForce(scope, now) && pauses.stream().anyMatch(pause -> scope.equals(pause.scope()));
    }

    /** Returns the pause that a task or a method is under now, if any. */
    public @Nullable Pause over(Declaration task, @Nullable String method, long now) {
        return at(concerning(task, method, now), now, now);
    }

    /** Returns the pauses of a task that end after the time. */
    List<Pause> concerning(Declaration task, @Nullable String method, long since) {
        if (lastEnd <= since) {
            return List.of();
        }
        GroupName group = task.settings().group();
        List<@Nullable String> scopes = Arrays.asList(
                task.role() == Declaration.Role.LIBRARY ? null : ALL,
                group == null ? null : ofGroup(group),
                method == null ? null : ofMethod(method));
        return Stream.concat(ofFormerGroup.stream(), pauses.stream().filter(pause -> scopes.contains(pause.scope())))
                .filter(pause -> pause.endNanos() > since)
                .toList();
    }

    /**
     * Returns the one that counts at a time: one that skips fires before one that holds them, and then the last to end.
     * No pause begins after now, whatever the clock that made it said.
     */
    static @Nullable Pause at(List<Pause> pauses, long time, long now) {
        Pause found = null;
        for (Pause pause : pauses) {
            boolean covers = Math.min(pause.startNanos(), now) <= time && time < pause.endNanos();
            if (covers
                    && (found == null
                            || (found.fires() == pause.fires()
                                    ? pause.endNanos() > found.endNanos()
                                    : pause.skips()))) {
                found = pause;
            }
        }
        return found;
    }

    /** Returns when the latest of those in force began. */
    static long latestStart(List<Pause> pauses, long now) {
        return pauses.stream()
                .filter(pause -> pause.endNanos() > now)
                .mapToLong(Pause::startNanos)
                .max()
                .orElse(Long.MIN_VALUE);
    }

    /** Returns the first time after the given one at which one of the pauses begins or ends, or {@link Nanos#NEVER}. */
    static long nextChange(List<Pause> pauses, long after, long now) {
        long next = Nanos.NEVER;
        for (Pause pause : pauses) {
            long start = Math.min(pause.startNanos(), now);
            next = Math.min(next, start > after ? start : pause.endNanos() > after ? pause.endNanos() : Nanos.NEVER);
        }
        return next;
    }
}
