package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;

/** Whether and when a failed attempt is followed by another. Attempts are numbered from 1. */
public final class Retries {

    private Retries() {}

    public static boolean isLast(TaskSettings settings, int attempt) {
        return attempt >= settings.maxAttempts();
    }

    /** Returns the nanoseconds to wait after a failed attempt: the backoff, doubled for each attempt before it. */
    public static long backoffAfter(TaskSettings settings, int attempt) {
        long backoff = Nanos.of(settings.backoff());
        int doublings = attempt - 1;
        boolean overflows = backoff != 0 && doublings >= Long.numberOfLeadingZeros(backoff);
        return overflows ? Nanos.NEVER - 1 : backoff << doublings;
    }
}
