package dev.punctual.spring.internal.cluster.claim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The runs of one task on all replicas, as the task itself saw them. */
final class Journal {

    /** Start and end are on the monotonic clock, which the processes of one machine share. */
    record Entry(String replica, Instant due, int attempt, long start, long end) {}

    private final List<Entry> entries = new CopyOnWriteArrayList<>();

    void record(String replica, Runnable body) {
        CurrentFire fire = CurrentFire.get();
        long start = System.nanoTime();
        try {
            body.run();
        } finally {
            add(new Entry(replica, fire.due(), fire.attempt(), start, System.nanoTime()));
        }
    }

    void add(Entry entry) {
        entries.add(entry);
    }

    List<Entry> entries() {
        return entries.stream().sorted(Comparator.comparingLong(Entry::start)).toList();
    }

    int size() {
        return entries.size();
    }

    void awaitMore(int runs) {
        int wanted = size() + runs;
        Eventually.until(() -> size() >= wanted);
    }

    void assertNoFireRanTwiceAndNoneOverlapped() {
        List<Entry> runs = entries();
        assertThat(runs).extracting(Entry::due).isNotEmpty().doesNotHaveDuplicates();
        for (int index = 1; index < runs.size(); index++) {
            assertThat(runs.get(index).start())
                    .as("the start of %s", runs.get(index))
                    .isGreaterThan(runs.get(index - 1).end());
        }
    }

    void assertEveryFireRan(Duration period) {
        List<Entry> runs = entries();
        for (int index = 1; index < runs.size(); index++) {
            assertThat(runs.get(index).due())
                    .isEqualTo(runs.get(index - 1).due().plus(period));
        }
    }
}
