package dev.punctual.internal.rules;

/** How long a name has gone without a success, counting only the time in which a task of it was meant to run. */
final class SilenceTimer {

    /** The monotonic time of the last success, or of the registration. */
    long lastSuccess;

    /** The silence up to {@link #countedUntil}. */
    long counted;

    /** The silence when the last run ended. */
    long atLastRun;

    /** Whether it has been said that the silence is too long. */
    boolean announced;

    private long countedUntil;
    private int tasksMeantToRun;

    SilenceTimer(long now) {
        lastSuccess = now;
        countedUntil = now;
    }

    long at(long now) {
        return counted + (tasksMeantToRun > 0 ? Math.max(0, now - countedUntil) : 0);
    }

    void countTask(int change, long now) {
        set(at(now), now);
        tasksMeantToRun += change;
    }

    void runEnded(boolean succeeded, long now) {
        if (succeeded) {
            lastSuccess = now;
            announced = false;
            set(0, now);
        }
        atLastRun = at(now);
    }

    /** Takes back the wait for a run that was locked out. The silence of earlier failures stays. */
    void lockedOut(long now) {
        lastSuccess += at(now) - atLastRun;
        set(atLastRun, now);
    }

    private void set(long silence, long now) {
        counted = silence;
        countedUntil = Math.max(countedUntil, now);
    }
}
