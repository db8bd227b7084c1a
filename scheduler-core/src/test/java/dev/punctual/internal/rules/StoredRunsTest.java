package dev.punctual.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.LineFormat.Reader;
import dev.punctual.internal.rules.LineFormat.Writer;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class StoredRunsTest {

    private final Deque<Run> runs = new ArrayDeque<>();
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private String text = "";

    @Test
    void anySequenceOfRunsReadsBackAsItWas() {
        Random random = new Random(1);
        long[] gaps = {0, 1, 1, 1, 60, 900};
        for (int step = 0; step < 5_000; step++) {
            if (random.nextBoolean()) {
                store();
            } else {
                run(gaps[random.nextInt(gaps.length)], random.nextInt(20) == 0 ? Outcome.FAILURE : Outcome.SUCCESS);
            }
            assertThat(read(text)).as("step " + step).containsExactlyElementsOf(runs);
        }
    }

    @Test
    void quickSuccessesRewriteTheLinesOnceInTenRuns() {
        Set<String> lines = new HashSet<>();
        for (int count = 0; count < 100; count++) {
            run(1, Outcome.SUCCESS);
            lines.add(text.substring(text.indexOf('\n')));
        }

        assertThat(lines).hasSize(10);
    }

    @Test
    void theFirstReleaseSeesAFailureAndARareRunAtOnce() {
        run(1, Outcome.SUCCESS);
        run(1, Outcome.SUCCESS);
        assertThat(readByFirstRelease()).containsExactly(runs.getFirst());

        run(1, Outcome.FAILURE);
        assertThat(readByFirstRelease()).containsExactlyElementsOf(runs);

        run(600, Outcome.SUCCESS);
        assertThat(readByFirstRelease()).containsExactlyElementsOf(runs);
    }

    private void run(long secondsLater, Outcome outcome) {
        now = now.plusSeconds(secondsLater);
        runs.addLast(new Run(now, now, Duration.ZERO, outcome, 1, false, "web-1"));
        if (runs.size() > TaskRecord.RUNS_KEPT) {
            runs.removeFirst();
        }
        store();
    }

    private void store() {
        Writer out = new Writer().line("past", 0);
        String lines = StoredRuns.write(runs, now, text, out);
        text = (lines.isEmpty() ? out : out.line(lines)) + "\nmisses 0";
    }

    private List<Run> readByFirstRelease() {
        return StoredRuns.read(new Reader(text).line("past"), List.of());
    }

    private static List<Run> read(String text) {
        Reader in = new Reader(text).line("past");
        return StoredRuns.read(in, in.additions());
    }
}
