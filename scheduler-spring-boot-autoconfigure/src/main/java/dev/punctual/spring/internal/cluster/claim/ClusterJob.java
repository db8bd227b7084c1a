package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.MeterCounts;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.spring.internal.keys.KeyedSpec;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A cluster task, or a keyed method, as this replica has it. A task has one row and a method one for each key; all else
 * is the same. Any thread may call it.
 */
final class ClusterJob {

    /** Separates a method from its key in a row's name. No task's name has it. */
    private static final char SLASH = '/';

    /** What this replica's threads tell of a job. Times are on the database's clock. */
    interface Threads {

        /** Returns since when the job may run here, or {@link Nanos#NEVER} while it may not. */
        long openSince();

        /** Returns the tasks that have held the threads since the time, the worst first. */
        List<String> blockersSince(long time);
    }

    private record Digested(Declaration declaration, long digest) {}

    final String name;
    final boolean isKeyed;
    final long lane;
    final Threads threads;
    final Supplier<SharedPauses> pauses;
    final MeterCounts counts = new MeterCounts();

    volatile Declaration declaration;

    /** When a refresh last turned it on here, or zero. */
    volatile long turnedOnAt;

    /** Since when this replica has had the dates that a method gives its keys. */
    volatile long declaredAt;

    /** Since when this replica has had it in its present group, or in none. */
    volatile long groupedAt;

    /** Hears of what this replica has stored. */
    volatile Consumer<List<LogEntry>> onStored = entries -> {};

    private volatile @Nullable Digested digested;

    ClusterJob(
            String name,
            boolean isKeyed,
            long lane,
            Declaration declaration,
            Threads threads,
            Supplier<SharedPauses> pauses) {
        this.pauses = pauses;
        this.name = name;
        this.isKeyed = isKeyed;
        this.lane = lane;
        this.declaration = declaration;
        this.threads = threads;
    }

    /** Returns the name of the task or method that a row belongs to. */
    static String ownerOf(String instance) {
        int slash = instance.indexOf(SLASH);
        return slash < 0 ? instance : instance.substring(0, slash);
    }

    /** Returns the name that views show for a row. */
    static String taskNameOf(String instance) {
        return instance.replace(SLASH, '.');
    }

    /** Returns the digest of what a task is stored with, which is nearly always what this replica declares. */
    long digestOf(Declaration stored) {
        Digested last = digested;
        if (last == null || !last.declaration().agreesWith(stored)) {
            last = new Digested(stored, OpenRow.CODEC.digest(name, stored));
            digested = last;
        }
        return last.digest();
    }

    void redeclare(Declaration anew, long now) {
        turnedOnAt = runsHere() ? turnedOnAt : now;
        declaredAt = anew.schedule().equals(declaration.schedule()) ? declaredAt : now;
        groupedAt = groupIdOf(anew.settings()).equals(groupIdOf(declaration.settings())) ? groupedAt : now;
        declaration = onSameThreads(anew);
    }

    /** Returns the empty text for no group. */
    static String groupIdOf(TaskSettings settings) {
        TaskSettings.GroupName group = settings.group();
        return group == null ? "" : group.id();
    }

    /** Says whether this replica has it on, and does not leave it to the others. */
    boolean runsHere() {
        return !isLeftToOthers() && declaration.settings().enabled();
    }

    boolean isLeftToOthers() {
        return declaration.isLeftToOthers();
    }

    /** Says whether its rows may be claimed before there is a thread for them. */
    boolean mayClaimAhead() {
        return declaration.settings().onCrash() == TaskSettings.OnCrash.RERUN
                && declaration.settings().group() == null;
    }

    /** Returns the pause of many tasks that it is under, if any. */
    @Nullable
    Pause sharedPause(long now) {
        return pauses.get().over(declaration, isKeyed ? name : null, now);
    }

    String instanceOf(String key) {
        return name + SLASH + key;
    }

    String keyOf(String instance) {
        return instance.substring(name.length() + 1);
    }

    Declaration declarationOfKey(Schedule schedule) {
        Declaration own = declaration;
        return own.with(KeyedSpec.scheduleOfKey(schedule, own));
    }

    /** Its rows are claimed by the lane of the threads that it began with. */
    private Declaration onSameThreads(Declaration anew) {
        TaskSettings old = declaration.settings();
        TaskSettings kept = anew.settings().with("pool", old.pool()).with("dedicatedThread", old.dedicatedThread());
        if (kept.equals(anew.settings())) {
            return anew;
        }
        Log.warn("Task '" + name + "' keeps its old pool or thread. In cluster scope, a change needs a restart.");
        return anew.with(kept);
    }
}
