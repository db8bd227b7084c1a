package dev.punctual.spring.internal.config;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.config.PunctualProperties.Cluster;
import dev.punctual.spring.internal.config.PunctualProperties.InitializeSchema;
import dev.punctual.spring.internal.config.PunctualProperties.Pool;
import dev.punctual.spring.internal.config.PunctualProperties.Shutdown;
import dev.punctual.spring.internal.config.PunctualProperties.StartOn;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** Reads {@link PunctualProperties}: our key, else Boot's twin of it, else the default. */
final class GlobalSettings {

    private static final int MOST_THREADS = 10_000;
    private static final int FIRST_JAVA_WITH_VIRTUAL_THREADS = 21;
    private static final String TWIN_PREFIX = "spring.task.scheduling.";

    private final Keys keys;

    private final Function<String, Optional<Value>> finder;

    GlobalSettings(Keys keys) {
        this(keys::find, keys);
    }

    private GlobalSettings(Function<String, Optional<Value>> finder, Keys keys) {
        this.finder = finder;
        this.keys = keys;
    }

    PunctualProperties read() {
        return read(Runtime.version().feature());
    }

    PunctualProperties read(int javaVersion) {
        return new PunctualProperties(
                ours(GlobalSetting.ENABLED).map(Value::asBoolean).orElse(true),
                pool(virtualThreads(javaVersion)),
                pools(javaVersion),
                oursOrTwin(GlobalSetting.THREAD_NAME_PREFIX).map(Value::text).orElse("scheduling-"),
                shutdown(),
                ours(GlobalSetting.START_ON)
                        .map(value -> value.asEnum(StartOn.class))
                        .orElse(StartOn.REFRESH),
                duration(GlobalSetting.STARVATION_WARNING, Duration.ofSeconds(2)),
                duration(GlobalSetting.CLOCK_CHECK_INTERVAL, Duration.ofSeconds(1)),
                ours(GlobalSetting.WATCH_OTHER_SCHEDULERS).map(Value::asBoolean).orElse(true),
                new PunctualProperties.State(
                        ours(GlobalSetting.STATE_DIRECTORY).map(Value::stripped).orElse(null)),
                cluster());
    }

    /** A pool with a bad value is left out, since the keys may be the application's own. */
    private Map<String, Pool> pools(int javaVersion) {
        Map<String, Pool> pools = new TreeMap<>();
        keys.pools().forEach((name, values) -> {
            try {
                GlobalSettings named = new GlobalSettings(key -> Optional.ofNullable(values.get(key)), keys);
                pools.put(name, named.pool(named.virtualThreads(javaVersion)));
            } catch (InvalidSettingException refusal) {
                Log.warn("There is no pool '" + name + "': " + refusal.getMessage());
            }
        });
        return pools;
    }

    private Pool pool(boolean virtualThreads) {
        int size = virtualThreads
                ? concurrencyLimit()
                : oursOrTwin(GlobalSetting.POOL_SIZE)
                        .map(GlobalSettings::threads)
                        .orElse(1);
        Optional<Value> maxSize = ours(GlobalSetting.POOL_MAX_SIZE);
        int most = maxSize.map(GlobalSettings::threads).orElse(size);
        if (virtualThreads) {
            maxSize.ifPresent(value -> Log.warn(value.place()
                    + " has no effect with virtual threads. Set scheduling.pool.size to limit the runs at once."));
        } else if (most < size) {
            throw maxSize.orElseThrow()
                    .refuse("That is below the pool's size.", "Write " + size + " or more, or lower the size.");
        }
        return new Pool(
                size,
                virtualThreads ? size : most,
                duration(GlobalSetting.POOL_GROW_AFTER, Duration.ofMillis(100)),
                duration(GlobalSetting.POOL_KEEP_ALIVE, Duration.ofSeconds(60)),
                virtualThreads);
    }

    private boolean virtualThreads(int javaVersion) {
        Optional<Value> ours = ours(GlobalSetting.POOL_VIRTUAL_THREADS);
        boolean wanted = ours.or(() -> finder.apply("spring.threads.virtual.enabled"))
                .map(Value::asBoolean)
                .orElse(false);
        boolean possible = javaVersion >= FIRST_JAVA_WITH_VIRTUAL_THREADS;
        if (wanted && !possible) {
            ours.ifPresent(value -> Log.warn(value.place() + " needs Java 21 or later, and this is Java " + javaVersion
                    + ". Tasks run on platform threads."));
        }
        return wanted && possible;
    }

    /** Boot's {@code pool.size} is left out, since Boot ignores it with virtual threads. Its -1 means no limit. */
    private int concurrencyLimit() {
        return ours(GlobalSetting.POOL_SIZE)
                .map(GlobalSettings::threads)
                .or(() -> finder.apply(TWIN_PREFIX + "simple.concurrency-limit")
                        .filter(limit -> !limit.is("-1"))
                        .map(limit -> limit.asInt(1, Pool.UNBOUNDED)))
                .orElse(Pool.UNBOUNDED);
    }

    private Shutdown shutdown() {
        return new Shutdown(
                oursOrTwin(GlobalSetting.AWAIT_TERMINATION)
                        .map(Value::asBoolean)
                        .orElse(false),
                ours(GlobalSetting.AWAIT_TERMINATION_PERIOD)
                        .map(Value::asDuration)
                        .or(() -> twin(GlobalSetting.AWAIT_TERMINATION_PERIOD).map(Value::asBootDuration))
                        .orElse(null));
    }

    private Cluster cluster() {
        return new Cluster(
                ours(GlobalSetting.CLUSTER_NAME)
                        .or(() -> finder.apply("spring.application.name"))
                        .map(Value::stripped)
                        .orElse(null),
                ours(GlobalSetting.CLUSTER_INITIALIZE_SCHEMA)
                        .map(value -> value.asEnum(InitializeSchema.class))
                        .orElse(InitializeSchema.EMBEDDED),
                ours(GlobalSetting.CLUSTER_DATA_SOURCE).map(Value::stripped).orElse(null));
    }

    private static int threads(Value value) {
        return value.asInt(1, MOST_THREADS);
    }

    private Duration duration(GlobalSetting setting, Duration otherwise) {
        return ours(setting).map(Value::asDuration).orElse(otherwise);
    }

    private Optional<Value> oursOrTwin(GlobalSetting setting) {
        return ours(setting).or(() -> twin(setting));
    }

    private Optional<Value> ours(GlobalSetting setting) {
        return finder.apply(Keys.PREFIX + setting.key());
    }

    private Optional<Value> twin(GlobalSetting setting) {
        return finder.apply(TWIN_PREFIX + setting.key());
    }
}
