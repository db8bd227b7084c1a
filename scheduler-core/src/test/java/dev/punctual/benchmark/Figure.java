package dev.punctual.benchmark;

/** What is measured. Less is better in each. */
enum Figure {
    CHURN("Cancel and schedule, 1M pending", "CPU ns", true),
    CHURN_TWO_THREADS("The same from two threads", "CPU ns", true),
    FIRING("Schedule and run 1M in one second", "CPU ns each", true),
    MEDIAN_LATENESS("Median lateness", "µs", true),
    TAIL_LATENESS("99th percentile of lateness", "µs", false),
    EARLY("Fires that start early", "%", false),
    BYTES("Heap for a pending timer", "bytes", true),
    WAKE_UPS("Wake-ups when idle", "a second", true),
    QUIET_TAIL("Heartbeat alone, 99th percentile", "µs", false),
    MOVING_TAIL("Heartbeat while 1M move, 99th percentile", "µs", false),
    QUIET_WORST("Heartbeat alone, worst", "µs", false),
    MOVING_WORST("Heartbeat while 1M move, worst", "µs", false),
    CHURN_1K("Cancel and schedule, 1,000 pending", "CPU ns", false),
    CHURN_100K("Cancel and schedule, 100,000 pending", "CPU ns", false),
    CHURN_10M("Cancel and schedule, 10M pending", "CPU ns", false);

    final String title;
    final String unit;
    final boolean charted;

    Figure(String title, String unit, boolean charted) {
        this.title = title;
        this.unit = unit;
        this.charted = charted;
    }
}
