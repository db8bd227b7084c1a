package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.spring.KeySchedule;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.internal.control.NewSchedules;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.keyed.KeyedMethods.Opened;
import dev.punctual.spring.internal.keys.KeyedSpec;
import dev.punctual.spring.internal.keys.MethodKeys;
import dev.punctual.spring.internal.registration.EngineRenewal;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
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

    /** Null unless this is a test on virtual time. */
    private final @Nullable EngineRenewal renewal;

    CheckedSchedules(KeyedMethods methods, @Nullable EngineRenewal renewal) {
        this.methods = methods;
        this.renewal = renewal;
    }

    @Override
    public void put(String task, String key, KeySchedule schedule) {
        Assert.notNull(schedule, "The schedule is null");
        Opened method = find(task, key);
        Clock clock = method.engine().timebase().clock();
        Instant at = schedule.once();
        Assert.isTrue(
                at == null || Duration.between(clock.instant(), at).abs().compareTo(FURTHEST) <= 0,
                () -> "A key's instant is at most 100 years from now, but this one is " + at);
        TaskSettings settings = method.declaration().settings();
        Dates dates = NewSchedules.datesOf(schedule, settings, clock.getZone());
        Schedule own =
                NewSchedules.forKey(NewSchedules.undated(schedule, settings)).with(dates);
        KeyedSpec.scheduleOfKey(own, method.declaration()).under(settings).checked(dates);
        put(method, key, own);
    }

    @Override
    public void putCron(String task, String key, String expression, ZoneId zone) {
        put(task, key, KeySchedule.cron(expression, zone));
    }

    @Override
    public void putCron(String task, String key, String expression, String zone) {
        Assert.notNull(zone, "The zone is null");
        putCron(task, key, expression, Crons.zone(zone.strip()));
    }

    @Override
    public void putFixedRate(String task, String key, Duration period) {
        put(task, key, KeySchedule.fixedRate(period));
    }

    @Override
    public void putFixedDelay(String task, String key, Duration delay) {
        put(task, key, KeySchedule.fixedDelay(delay));
    }

    @Override
    public void putOnce(String task, String key, Instant at) {
        put(task, key, KeySchedule.once(at));
    }

    @Override
    public void remove(String task, String key) {
        change(find(task, key).keys(), keys -> keys.remove(key), () -> {});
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

    private void put(Opened method, String key, Schedule schedule) {
        String name = method.keys().name() + "." + key;
        Assert.isTrue(
                !method.engine().lists(name),
                () -> "'" + key + "' cannot be a key, since another task is named '" + name + "'.");
        change(method.keys(), keys -> keys.put(key, schedule), method.keys()::requireWritable);
    }

    private void change(MethodKeys keys, Consumer<MethodKeys> step, Runnable check) {
        String task = keys.name();
        Runnable change = () -> {
            step.accept(keys);
            if (renewal != null) {
                renewal.repeatIfStartingUp(() -> step.accept(methods.named(task).keys()));
            }
        };
        if (!HAS_TRANSACTIONS || keys.followsTransactions() || !AfterCommit.defer(change, check)) {
            change.run();
        }
    }
}
