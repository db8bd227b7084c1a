package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.internal.control.NewSchedules;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.keyed.KeyedMethods.Opened;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Checks what tenants have typed, and passes it to the method's keys when the caller's transaction allows. */
final class CheckedSchedules implements KeyedSchedules {

    private static final Duration FURTHEST = Duration.ofDays(36_525);
    private static final boolean HAS_TRANSACTIONS = ClassUtils.isPresent(
            "org.springframework.transaction.support.TransactionSynchronizationManager",
            CheckedSchedules.class.getClassLoader());

    private final KeyedMethods methods;

    CheckedSchedules(KeyedMethods methods) {
        this.methods = methods;
    }

    @Override
    public void putCron(String task, String key, String expression, ZoneId zone) {
        Assert.notNull(expression, "The cron expression is null");
        Assert.notNull(zone, "The zone is null");
        Opened method = find(task, key);
        put(method, key, NewSchedules.cron(expression, zone, method.settings()));
    }

    @Override
    public void putCron(String task, String key, String expression, String zone) {
        Assert.notNull(zone, "The zone is null");
        putCron(task, key, expression, Crons.zone(zone.strip()));
    }

    @Override
    public void putFixedRate(String task, String key, Duration period) {
        put(find(task, key), key, NewSchedules.forKey(NewSchedules.fixedRate(given(period))));
    }

    @Override
    public void putFixedDelay(String task, String key, Duration delay) {
        put(find(task, key), key, NewSchedules.forKey(NewSchedules.fixedDelay(given(delay))));
    }

    @Override
    public void putOnce(String task, String key, Instant at) {
        Assert.notNull(at, "The instant is null");
        Opened method = find(task, key);
        Instant now = method.engine().timebase().clock().instant();
        Assert.isTrue(
                Duration.between(now, at).abs().compareTo(FURTHEST) <= 0,
                () -> "A key's instant is at most 100 years from now, but this one is " + at);
        put(method, key, Schedule.onceAt(at));
    }

    @Override
    public void remove(String task, String key) {
        MethodKeys keys = find(task, key).keys();
        change(keys, () -> keys.remove(key));
    }

    private Opened find(String task, String key) {
        Assert.notNull(task, "The task's name is null");
        Assert.notNull(key, "The key is null");
        Assert.isTrue(
                KeyedSpec.isKey(key),
                () -> "'" + Log.oneLine(StringUtils.truncate(key, 200))
                        + "' cannot be a key. A key is 1 to 200 letters, digits, '.', '-' and '_'.");
        return methods.named(task);
    }

    private static void put(Opened method, String key, Schedule schedule) {
        String name = method.keys().name() + "." + key;
        Assert.isTrue(
                !method.engine().lists(name),
                () -> "'" + key + "' cannot be a key, since another task is named '" + name + "'.");
        change(method.keys(), () -> method.keys().put(key, schedule));
    }

    private static void change(MethodKeys keys, Runnable change) {
        if (!HAS_TRANSACTIONS || keys.followsTransactions() || !AfterCommit.defer(change)) {
            change.run();
        }
    }

    private static Duration given(Duration interval) {
        Assert.notNull(interval, "The interval is null");
        return interval;
    }
}
