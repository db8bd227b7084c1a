package dev.punctual.spring.internal.config;

/** The settings that belong to no task. */
enum GlobalSetting {
    ENABLED("enabled"),
    POOL_SIZE("pool.size"),
    POOL_MAX_SIZE("pool.max-size"),
    POOL_GROW_AFTER("pool.grow-after"),
    POOL_KEEP_ALIVE("pool.keep-alive"),
    POOL_VIRTUAL_THREADS("pool.virtual-threads"),
    THREAD_NAME_PREFIX("thread-name-prefix"),
    AWAIT_TERMINATION("shutdown.await-termination"),
    AWAIT_TERMINATION_PERIOD("shutdown.await-termination-period"),
    START_ON("start-on"),
    STARVATION_WARNING("starvation-warning"),
    CLOCK_CHECK_INTERVAL("clock-check-interval"),
    WATCH_OTHER_SCHEDULERS("watch-other-schedulers"),
    STATE_DIRECTORY("state.directory"),
    CLUSTER_NAME("cluster.name"),
    CLUSTER_INITIALIZE_SCHEMA("cluster.initialize-schema"),
    CLUSTER_DATA_SOURCE("cluster.data-source");

    private final String key;

    GlobalSetting(String key) {
        this.key = key;
    }

    /** Returns the key, after {@code scheduling.}. */
    String key() {
        return key;
    }
}
