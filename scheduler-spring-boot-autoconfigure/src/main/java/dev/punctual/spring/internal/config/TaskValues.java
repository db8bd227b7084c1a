package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;

/** What is set under one task's name, or under {@code defaults}. */
final class TaskValues {

    private static final int MOST_ATTEMPTS = 1_000;

    private final Map<TaskSetting, Value> values;

    TaskValues(Map<TaskSetting, Value> values) {
        this.values = values;
    }

    /** Returns the settings that result from laying these values over others. */
    TaskSettings over(TaskSettings base) {
        if (values.isEmpty()) {
            return base;
        }
        return new TaskSettings(
                read(TaskSetting.ENABLED, Value::asBoolean, base.enabled()),
                find(TaskSetting.MISFIRE)
                        .map(value -> value.asEnum(Misfire.class))
                        .orElse(base.misfire()),
                read(TaskSetting.GRACE, Value::asPositiveDuration, base.grace()),
                readOrNone(TaskSetting.CATCH_UP_LIMIT, value -> value.asInt(1, Integer.MAX_VALUE), base.catchUpLimit()),
                read(TaskSetting.DST, value -> value.asEnum(Dst.class), base.dst()),
                readOrNone(TaskSetting.TIMEOUT, Value::asPositiveDuration, base.timeout()),
                noneIfZero(readOrNone(TaskSetting.JITTER, Value::asDuration, base.jitter())),
                read(TaskSetting.MAX_ATTEMPTS, value -> value.asInt(1, MOST_ATTEMPTS), base.maxAttempts()),
                read(TaskSetting.BACKOFF, Value::asDuration, base.backoff()),
                read(TaskSetting.DEDICATED_THREAD, Value::asBoolean, base.dedicatedThread()),
                readOrNone(TaskSetting.EXPECTED_DURATION, Value::asDuration, base.expectedDuration()),
                readOrNone(TaskSetting.MAX_SILENCE, Value::asPositiveDuration, base.maxSilence()),
                read(TaskSetting.SCOPE, value -> value.asEnum(Scope.class), base.scope()),
                read(TaskSetting.ON_CRASH, value -> value.asEnum(OnCrash.class), base.onCrash()),
                base.pool(),
                base.skipWhen(),
                base.sources());
    }

    Optional<ZoneId> zone() {
        return find(TaskSetting.ZONE).map(Value::asZone);
    }

    Optional<Duration> initialDelay() {
        return find(TaskSetting.INITIAL_DELAY).map(Value::asDuration);
    }

    /** Returns the schedule that replaces the declared one, if one is set. */
    Optional<Schedule> schedule(String task, ZoneId zone, Dst dst) {
        if (values.isEmpty()) {
            return Optional.empty();
        }
        requireOneScheduleAtMost(task);
        return find(TaskSetting.CRON)
                .map(value -> cron(value, zone, dst))
                .or(() -> find(TaskSetting.FIXED_RATE)
                        .map(Value::asPositiveDuration)
                        .map(Schedule.FixedRate::new))
                .or(() -> find(TaskSetting.FIXED_DELAY)
                        .map(Value::asPositiveDuration)
                        .map(Schedule.FixedDelay::new));
    }

    private void requireOneScheduleAtMost(String task) {
        List<Value> schedules = TaskSetting.SCHEDULES.stream()
                .flatMap(setting -> find(setting).stream())
                .toList();
        if (schedules.size() > 1) {
            throw new InvalidSettingException(
                    "Task '" + task + "' has two schedules: " + schedules.get(0) + ", and " + schedules.get(1) + ".",
                    "Keep one of cron, fixed-rate and fixed-delay. To hide one that another file sets, set it to"
                            + " an empty value.");
        }
    }

    private static Schedule cron(Value value, ZoneId zone, Dst dst) {
        return value.is(Scheduled.CRON_DISABLED)
                ? new Schedule.None()
                : value.readWith(expression -> Crons.parse(expression, zone, dst));
    }

    private <T> T read(TaskSetting setting, Function<Value, T> reader, T otherwise) {
        return find(setting).map(reader).orElse(otherwise);
    }

    private <T> @Nullable T readOrNone(TaskSetting setting, Function<Value, T> reader, @Nullable T otherwise) {
        return find(setting)
                .map(value -> value.unlessNone(reader))
                .orElse(Optional.ofNullable(otherwise))
                .orElse(null);
    }

    private static @Nullable Duration noneIfZero(@Nullable Duration duration) {
        return Duration.ZERO.equals(duration) ? null : duration;
    }

    private Optional<Value> find(TaskSetting setting) {
        return Optional.ofNullable(values.get(setting)).filter(value -> !value.isBlank());
    }
}
