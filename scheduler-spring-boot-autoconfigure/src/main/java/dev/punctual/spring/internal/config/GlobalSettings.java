package dev.punctual.spring.internal.config;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.config.PunctualProperties.Pool;
import dev.punctual.spring.internal.spelling.Spelling;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Picks the values for {@link PunctualProperties}: our key, else Boot's key of the same meaning. */
record GlobalSettings(Keys keys, boolean hasVirtualThreads) {

    static final RecordBinder<PunctualProperties> BINDER = new RecordBinder<>(PunctualProperties.class);
    static final RecordBinder<Pool> POOL = new RecordBinder<>(Pool.class);

    private static final String BOOT = "spring.task.scheduling.";
    private static final Map<String, String> BOOT_KEYS = Map.of(
            "thread-name-prefix", BOOT + "thread-name-prefix",
            "shutdown.await-termination", BOOT + "shutdown.await-termination",
            "shutdown.await-termination-period", BOOT + "shutdown.await-termination-period",
            "cluster.name", "spring.application.name");

    GlobalSettings(Keys keys) {
        this(keys, Runtime.version().feature() >= 21);
    }

    PunctualProperties read() {
        Map<String, Object> values = new HashMap<>(ours("", BINDER));
        BOOT_KEYS.forEach((key, boots) -> keys.find(boots).ifPresent(value -> values.putIfAbsent(key, value)));
        // Other values lose the spaces around them, but a prefix may well end in one.
        values.computeIfPresent("thread-name-prefix", (key, value) -> ((Value) value).text());
        values.put("pool", mainPool());
        values.put("pools", namedPools());
        return BINDER.bind(values);
    }

    /** With virtual threads Boot ignores its {@code pool.size} for a limit, of which -1 is none. */
    private Pool mainPool() {
        Map<String, Value> values = ours("pool.", POOL);
        if (hasVirtualThreads) {
            keys.find("spring.threads.virtual.enabled")
                    .ifPresent(value -> values.putIfAbsent("virtual-threads", value));
        }
        if (hasVirtualThreads && POOL.bind(values).virtualThreads() && !values.containsKey("size")) {
            Optional<Value> limit = keys.find(BOOT + "simple.concurrency-limit").filter(value -> !value.is("-1"));
            return pool(values, limit.map(value -> value.asInt(Pool.UNBOUNDED)).orElse(Pool.UNBOUNDED));
        }
        keys.find(BOOT + "pool.size").ifPresent(value -> values.putIfAbsent("size", value));
        return pool(values, 1);
    }

    /** A pool with a bad value is left out, since its keys may be the application's own. */
    private Map<String, Pool> namedPools() {
        Map<String, Pool> pools = new TreeMap<>();
        keys.byName("pools", POOL).forEach((name, values) -> {
            try {
                pools.put(name, pool(values, 1));
            } catch (InvalidSettingException refusal) {
                Log.warn("There is no pool '" + name + "': " + refusal.getMessage());
            }
        });
        return pools;
    }

    /** Returns the name of the pool that a task's value means, or refuses the value. */
    String poolNamed(Value value, Set<String> pools) {
        return Spelling.same(value.stripped(), pools).orElseThrow(() -> {
            Map<String, Value> leftOut = keys.byName("pools", POOL).get(value.stripped());
            if (leftOut != null) {
                pool(leftOut, 1);
                return value.refuse("That pool was not there at start-up.", "Restart the application to add a pool.");
            }
            return value.refuse(
                    "There is no such pool.",
                    Spelling.nearest(value.stripped(), pools)
                                    .map(nearest -> "The nearest name is '" + nearest + "'. ")
                                    .orElse("")
                            + "To add it, set scheduling.pools." + value.stripped() + ".size=1.");
        });
    }

    private Pool pool(Map<String, Value> values, int defaultSize) {
        Pool bound = POOL.bind(values);
        int size = values.containsKey("size") ? bound.size() : defaultSize;
        boolean isVirtual = bound.virtualThreads() && hasVirtualThreads;
        Value virtual = values.get("virtual-threads");
        if (virtual != null && bound.virtualThreads() && !isVirtual) {
            Log.warn(virtual.place() + " needs Java 21 or later, and this is Java "
                    + Runtime.version().feature() + ". Tasks run on platform threads.");
        }
        Value maxSize = values.get("max-size");
        if (maxSize != null && isVirtual) {
            Log.warn(maxSize.place()
                    + " has no effect with virtual threads. Set the pool's size to limit the runs at once.");
        } else if (maxSize != null && bound.maxSize() < size) {
            throw maxSize.refuse("That is below the pool's size.", "Write " + size + " or more, or lower the size.");
        }
        return new Pool(
                size,
                isVirtual ? size : Math.max(size, bound.maxSize()),
                bound.growAfter(),
                bound.keepAlive(),
                isVirtual);
    }

    private Map<String, Value> ours(String prefix, RecordBinder<?> binder) {
        Map<String, Value> values = new HashMap<>();
        binder.keys().forEach(key -> keys.find(Keys.PREFIX + prefix + key).ifPresent(value -> values.put(key, value)));
        return values;
    }
}
