package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Progress;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the work says of one attempt: its note, its progress, and that it has failed. Any thread may call it.
 *
 * <p>It is read when a view asks and when the attempt ends, so the work takes no lock of its task to write it.
 */
public final class RunReport {

    public static final int LONGEST_NOTE = 500;

    /** A failure that the work has reported. It is never thrown, and its stack says where the report was made. */
    public static final class ReportedFailure extends Exception {

        /** Stands in the place of an exception's type. */
        static final String TYPE = "failed";

        private static final long serialVersionUID = 1L;

        public ReportedFailure(@Nullable String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** Work that the attempt has launched, and that can fail without a throw. It is asked when the attempt ends. */
    public interface Part {

        boolean isUnfinished();

        /** Returns null unless it has failed. */
        @Nullable
        ReportedFailure failure();
    }

    // Guarded by this.
    private List<Part> parts = List.of();
    private @Nullable ReportedFailure failure;

    private volatile @Nullable String note;
    private volatile @Nullable Progress progress;

    public RunReport() {}

    RunReport(@Nullable String note, @Nullable Progress progress) {
        this.note = note;
        this.progress = progress;
    }

    public void note(@Nullable String text) {
        note = text == null ? null : cut(text);
    }

    public void progress(long done, long total) {
        if (done < 0 || total < 0) {
            throw new IllegalArgumentException("Progress cannot be negative, but is " + done + " of " + total);
        }
        progress = new Progress(done, total);
    }

    public synchronized void fail(@Nullable String message) {
        failure = new ReportedFailure(message, null);
    }

    /** Parts that have ended are dropped, since a run may launch any number. */
    public synchronized void include(Part part) {
        // In this order, a part that fails meanwhile is not dropped unheard.
        List<Part> unfinished = parts.stream().filter(Part::isUnfinished).toList();
        failure = failure();
        parts = Stream.concat(unfinished.stream(), Stream.of(part)).toList();
    }

    /** Says whether a part is still going or was stopped, so that nobody knows how the work will. Ask it before {@link #failure}. */
    public synchronized boolean hasUnfinishedPart() {
        return parts.stream().anyMatch(Part::isUnfinished);
    }

    public @Nullable String note() {
        return note;
    }

    public @Nullable Progress progress() {
        return progress;
    }

    /** Returns what the work has reported, or else the failure of its first part to have one. */
    public synchronized @Nullable ReportedFailure failure() {
        ReportedFailure found = failure;
        for (int index = 0; found == null && index < parts.size(); index++) {
            found = parts.get(index).failure();
        }
        return found;
    }

    /** Returns at most {@value #LONGEST_NOTE} characters, with a mark if some are cut off. */
    static String cut(String text) {
        if (text.length() <= LONGEST_NOTE) {
            return text;
        }
        int end = LONGEST_NOTE - 1;
        return text.substring(0, Character.isLowSurrogate(text.charAt(end)) ? end - 1 : end) + "…";
    }
}
