package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The settings of one task. */
enum TaskSetting {
    ENABLED("enabled"),
    CRON("cron"),
    FIXED_RATE("fixed-rate"),
    FIXED_DELAY("fixed-delay"),
    ZONE("zone"),
    INITIAL_DELAY("initial-delay"),
    MISFIRE("misfire"),
    GRACE("grace"),
    CATCH_UP_LIMIT("catch-up-limit"),
    DST("dst"),
    TIMEOUT("timeout"),
    JITTER("jitter"),
    MAX_ATTEMPTS("retry.max-attempts"),
    BACKOFF("retry.backoff"),
    DEDICATED_THREAD("dedicated-thread"),
    EXPECTED_DURATION("expected-duration"),
    MAX_SILENCE("max-silence"),
    SCOPE("scope"),
    ON_CRASH("on-crash");

    /** A task has one of these at most, and none can be a default. */
    static final List<TaskSetting> SCHEDULES = List.of(CRON, FIXED_RATE, FIXED_DELAY);

    static final List<String> KEYS =
            Arrays.stream(values()).map(TaskSetting::key).toList();

    private static final Map<String, TaskSetting> BY_UNIFORM_KEY = Arrays.stream(values())
            .collect(Collectors.toUnmodifiableMap(setting -> Spelling.uniform(setting.key), Function.identity()));

    private final String key;

    TaskSetting(String key) {
        this.key = key;
    }

    /** Returns the setting that these words spell, in any case and with any punctuation. */
    static Optional<TaskSetting> spelt(String words) {
        return Optional.ofNullable(BY_UNIFORM_KEY.get(Spelling.uniform(words)));
    }

    /** Returns the key that these words narrowly miss, as it is or for want of its {@code retry.}. */
    static Optional<String> nearMiss(String words) {
        return Spelling.nearMiss(words, KEYS).or(() -> Spelling.nearMiss("retry." + words, KEYS));
    }

    /** Returns the key, after the task's name or {@code defaults}. */
    String key() {
        return key;
    }
}
