package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.spring.internal.control.EnumNames;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which runs of a task's log a request asks for.
 *
 * @param outcomes those to show
 */
record RunsQuery(Duration range, Set<Outcome> outcomes, Pagination paging) {

    private static final int DEFAULT_SIZE = 100;

    /** Stands for every outcome that is a failure of some kind. */
    private static final String FAILED = "failed";

    /** Returns null if no runs are asked for. */
    static @Nullable RunsQuery parse(
            @Nullable String runs, @Nullable String outcome, @Nullable String page, @Nullable String size) {
        String range = Arguments.given(runs);
        if (range != null) {
            return new RunsQuery(
                    Arguments.duration("runs", range),
                    outcomesOf(Arguments.given(outcome)),
                    Pagination.parse(page, size, null, null, DEFAULT_SIZE));
        }
        if (Arguments.given(outcome) != null) {
            throw new IllegalArgumentException("'outcome' goes with 'runs', as in runs=30d");
        }
        return null;
    }

    /** Returns the runs of all pages that have ended within the range, newest first. */
    List<Run> select(List<Run> oldestFirst, Instant now) {
        List<Run> found = new ArrayList<>(oldestFirst);
        found.removeIf(run -> !outcomes.contains(run.outcome())
                || Duration.between(run.end(), now).compareTo(range) > 0);
        Collections.reverse(found);
        return found;
    }

    private static Set<Outcome> outcomesOf(@Nullable String text) {
        if (text == null) {
            return EnumSet.allOf(Outcome.class);
        }
        String typed = Arguments.brief("outcome", text);
        Set<Outcome> named = EnumSet.allOf(Outcome.class);
        named.removeIf(outcome ->
                typed.equalsIgnoreCase(FAILED) ? !outcome.isFailure() : !typed.equalsIgnoreCase(outcome.name()));
        if (named.isEmpty()) {
            String all = Stream.of(Outcome.values()).map(EnumNames::of).collect(Collectors.joining(", "));
            throw Arguments.refusal("outcome", text, all + " or " + FAILED);
        }
        return named;
    }
}
