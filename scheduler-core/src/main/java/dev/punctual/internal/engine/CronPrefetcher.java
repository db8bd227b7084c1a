package dev.punctual.internal.engine;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.rules.FireSeries;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Asks cron series ahead of time for the fire after their next, which they remember.
 *
 * <p>A run cannot start until the ledger knows that the following fire has not come too, and finding that fire can cost
 * more than all the rest of a start. It matters only when thousands are due at once, so only tasks that started late
 * are looked ahead for: on the watchdog, once the crowd has passed, in slices that let its alarms through.
 */
final class CronPrefetcher {

    /** A start this late was probably in a crowd. */
    static final long CROWDED = Nanos.SECOND / 1_000;

    private static final long WAIT = Nanos.SECOND / 5;
    private static final int SLICE = 200;

    private record Question(FireSeries series, long fire) {}

    private final Timebase timebase;
    private final Pool watchdog;

    // Guarded by this.
    private final Queue<Question> questions = new ArrayDeque<>();
    private boolean planned;

    CronPrefetcher(Timebase timebase, Pool watchdog) {
        this.timebase = timebase;
        this.watchdog = watchdog;
    }

    /** Calls no foreign code: follow it with {@link Pool#ensureWorkers()}. */
    synchronized void ask(FireSeries series, long nextFire) {
        questions.add(new Question(series, nextFire));
        if (!planned) {
            plan(WAIT);
        }
    }

    private void plan(long wait) {
        try {
            watchdog.enqueue(timebase.nanoTime() + wait, this::answerSlice);
            planned = true;
        } catch (RejectedExecutionException shutDown) {
            questions.clear();
        }
    }

    private void answerSlice() {
        try {
            for (int count = 0; count < SLICE; count++) {
                Question question = nextQuestion();
                if (question == null) {
                    return;
                }
                question.series().after(question.fire());
            }
        } finally {
            planNextSlice();
        }
    }

    private synchronized @Nullable Question nextQuestion() {
        return questions.poll();
    }

    private synchronized void planNextSlice() {
        planned = false;
        if (!questions.isEmpty()) {
            plan(0);
        }
    }
}
