package dev.punctual.spring.internal.cluster.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the rules of cluster scope need of the database, besides what db-scheduler does. Each call is atomic, and one that
 * throws may have happened all the same. Times are nanoseconds since the epoch.
 *
 * <p>A row is named by its <i>instance</i>: a task's name, or {@code <method>/<key>}. A <i>lane</i> is a number that all
 * the cluster's tasks have in common, or all the keys of one method.
 */
public interface ClusterStore {

    /**
     * A row as it was read. Its version is db-scheduler's: a claim holds for as long as that does not move.
     *
     * @param claimedBy null unless it is claimed
     */
    record Row(String instance, String data, @Nullable String claimedBy, long heartbeat, long version) {

        public boolean isClaimed() {
            return claimedBy != null;
        }
    }

    /** A command that has yet to be applied. */
    record Waiting(long id, String text) {}

    /** A row, if there is one, with the commands that wait for it, in order. */
    record Stored(String instance, @Nullable Row row, List<Waiting> commands) {}

    /**
     * What is written to a row.
     *
     * @param wakeAt when a replica should next claim it
     * @param silentSince since when a key has owed a success, or negated when it finished, or zero
     * @param troubledUntil the time of a key's latest setback, the end of time while one lasts, or zero
     * @param trouble below zero if something is wrong with a key, and the lower the worse
     * @param declaration the digest of a task's declaration
     * @param logPart lines that leave the row with this write
     */
    record Content(
            String data,
            long wakeAt,
            long silentSince,
            long troubledUntil,
            int trouble,
            long declaration,
            @Nullable LogPart logPart) {

        /** Takes a text that could not be read, and so has nothing else to store. */
        public Content(String data, long wakeAt, int trouble) {
            this(data, wakeAt, 0, 0, trouble, 0, null);
        }
    }

    /**
     * A write that applies the commands that were read.
     *
     * @param content null to delete the row
     * @param droppedLog the id of a log that goes, or zero
     */
    record Change(Stored seen, @Nullable Content content, long droppedLog) {

        /** Applies no command. */
        public Change(Row seen, Content content) {
            this(new Stored(seen.instance(), seen, List.of()), content, 0);
        }
    }

    /**
     * Lines of a log up to a number, or if it is folded what is kept of all those.
     *
     * @param successes how many scheduled successes the lines tell of
     * @param others how many other runs
     * @param time when they were stored, which is after all of those runs
     */
    record LogPart(long id, long lastLine, boolean folded, String text, int successes, int others, long time) {

        public static LogPart folded(long id, long lastLine, String text) {
            return new LogPart(id, lastLine, true, text, 0, 0, 0);
        }
    }

    /** What to read of the parts that the latest fold covers. */
    enum Covered {
        NOTHING,
        ALL_BUT_TEXT,
        ALL
    }

    /** Returns what is stored of each instance, in the given order. */
    List<Stored> read(long lane, List<String> instances);

    void addCommand(long lane, String instance, String command);

    /** Makes all the changes, or none if one of their rows or commands is no longer as it was seen. Says which. A claim stays. */
    boolean commit(long lane, List<Change> changes);

    /** Is {@link #commit} for claimed rows of any lanes, but ends their claims. */
    boolean release(List<Change> changes);

    /** Ends a claim on a row that was not opened. */
    void releaseUnchanged(Row claimed, long wakeAt);

    /** Returns the parts of a log, in the order of their last lines. */
    List<LogPart> log(long id, Covered covered);

    /** Puts a folded part in the place of earlier folded ones, and deletes the other parts that have these last lines. */
    void fold(LogPart folded, List<Long> dropped);
}
