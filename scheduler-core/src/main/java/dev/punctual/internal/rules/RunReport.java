package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Progress;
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

    private volatile @Nullable String note;
    private volatile @Nullable Progress progress;
    private volatile @Nullable ReportedFailure failure;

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

    public void fail(@Nullable String message, @Nullable Throwable cause) {
        failure = new ReportedFailure(message, cause);
    }

    public @Nullable String note() {
        return note;
    }

    public @Nullable Progress progress() {
        return progress;
    }

    public @Nullable ReportedFailure failure() {
        return failure;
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
