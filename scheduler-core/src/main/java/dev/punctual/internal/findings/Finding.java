package dev.punctual.internal.findings;

import dev.punctual.internal.rules.TaskSnapshot.Pause;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thing that is wrong with a task, or has been.
 *
 * @param task null where a store's trouble concerns all
 * @param keyOf the method, if the task is a key
 * @param ongoing whether it is still so
 * @param count of fires or runs
 * @param blockedBy the tasks behind starved fires, the worst first
 */
public record Finding(
        Kind kind,
        @Nullable String task,
        @Nullable String keyOf,
        Instant from,
        Instant to,
        boolean ongoing,
        @Nullable Long count,
        @Nullable String reason,
        @Nullable List<String> blockedBy,
        @Nullable Pause paused) {

    /** The kinds, the gravest first. */
    public enum Kind {
        STORE,
        ENDED,
        SILENT,
        UNATTENDED,
        FAILED,
        MISSED,
        STUCK,
        PAUSED,
        DISABLED
    }

    /** What lasts comes before what is over, and that before what someone has chosen. */
    static final Comparator<Finding> WORST_FIRST = Comparator.comparing(Finding::isChosen)
            .thenComparing(finding -> !finding.ongoing)
            .thenComparing(finding -> finding.kind == Kind.MISSED && !finding.ongoing ? Kind.FAILED : finding.kind)
            .thenComparing(finding -> finding.count == null ? 0 : -finding.count)
            .thenComparing(Finding::to, Comparator.reverseOrder());

    Finding(Kind kind, @Nullable String task, @Nullable String keyOf, Instant from, Instant to, boolean ongoing) {
        this(kind, task, keyOf, from, to, ongoing, null, null, null, null);
    }

    Finding because(@Nullable String why) {
        return new Finding(kind, task, keyOf, from, to, ongoing, count, why, blockedBy, paused);
    }

    Finding counting(long fires) {
        return new Finding(kind, task, keyOf, from, to, ongoing, fires, reason, blockedBy, paused);
    }

    Finding under(Pause pause) {
        return new Finding(kind, task, keyOf, from, to, ongoing, count, pause.reason(), blockedBy, pause);
    }

    private boolean isChosen() {
        return kind == Kind.PAUSED || kind == Kind.DISABLED;
    }
}
