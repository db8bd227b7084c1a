package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.MeterCounts;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.spring.internal.keyed.KeyedSpec;
import java.util.List;
import java.util.function.Consumer;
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
    final MeterCounts counts = new MeterCounts();

    volatile Declaration declaration;

    /** Hears of what this replica has stored. */
    volatile Consumer<List<LogEntry>> onStored = entries -> {};

    private volatile @Nullable Digested digested;

    ClusterJob(String name, boolean isKeyed, long lane, Declaration declaration, Threads threads) {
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

    boolean repeatsCrashedFires() {
        return declaration.settings().onCrash() == TaskSettings.OnCrash.RERUN;
    }

    String instanceOf(String key) {
        return name + SLASH + key;
    }

    String keyOf(String instance) {
        return instance.substring(name.length() + 1);
    }

    /** Returns what a key is stored with. A replica that has the method disabled stores keys for those that run them. */
    Declaration declarationOfKey(Schedule schedule) {
        Declaration own = declaration;
        TaskSettings settings =
                own.settings().enabled() ? own.settings() : own.settings().with("enabled", true);
        return new Declaration(KeyedSpec.scheduleOfKey(schedule, own), own.initialDelay(), settings);
    }
}
