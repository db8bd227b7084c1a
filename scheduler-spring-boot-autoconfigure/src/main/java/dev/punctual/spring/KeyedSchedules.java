package dev.punctual.spring;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;

/**
 * Gives each key of a {@link KeyedTask} method a schedule of its own. Inject it; it is not meant to be implemented.
 *
 * <p>A key is 1 to 200 letters, digits, '.', '-' and '_', and letter case counts. Putting the schedule that a key has
 * changes nothing. Putting another replaces it, and keeps the key's counts and any pause.
 *
 * <p>Inside a transaction, a call takes effect if and when that commits. In cluster scope it is part of the transaction,
 * and a failure of the database is thrown as a {@code DataAccessException}. A change that a state directory cannot store
 * throws an {@link IllegalStateException}, and is not made.
 *
 * <p>Every method throws {@link IllegalArgumentException} at once, naming the cause, for an unknown task, a bad key, a
 * bad schedule or one that is faster than once a second.
 */
public interface KeyedSchedules {

    /** Runs the key on a schedule that may have dates. A key that passes its {@code ends} is finished, and stays for {@code keep-finished}. */
    void put(String task, String key, KeySchedule schedule);

    /** Runs the key on a six-field cron expression, as {@code @Scheduled} takes it. */
    void putCron(String task, String key, String expression, ZoneId zone);

    /** Is {@link #putCron(String, String, String, ZoneId)} for a zone as a user typed it, in any letter case. */
    void putCron(String task, String key, String expression, String zone);

    /** Runs the key a period apart. A new key first runs at once, or after the task's {@code initial-delay}. */
    void putFixedRate(String task, String key, Duration period);

    /** Is {@link #putFixedRate}, but counts from the end of each run. */
    void putFixedDelay(String task, String key, Duration delay);

    /** Runs the key once, now if the instant has passed. The key then stays, finished, until it is removed, its
     * {@code keep-finished} is over, or in node scope 100,000 others have finished. */
    void putOnce(String task, String key, Instant at);

    /** Drops the key and its counts, if it exists. A run in progress goes on. */
    void remove(String task, String key);
}
