package dev.punctual.spring.internal.actuator;

import static dev.punctual.spring.internal.actuator.Arguments.given;

import dev.punctual.internal.rules.DateBound;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.TaskSettings.SkipTo;
import dev.punctual.spring.internal.spelling.Spelling;
import java.time.ZoneId;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The dates of a new schedule, as they were sent. */
record DatesRequest(
        @Nullable String starts,
        @Nullable String ends,
        @Nullable String every,
        @Nullable String skipTo) {

    static final DatesRequest NONE = new DatesRequest(null, null, null, null);

    /** Takes empty arguments as left out. */
    static DatesRequest ofGiven(
            @Nullable String starts, @Nullable String ends, @Nullable String every, @Nullable String skipTo) {
        return new DatesRequest(given(starts), given(ends), given(every), given(skipTo));
    }

    Dates toDates(ZoneId zone) {
        return new Dates(
                starts == null ? null : DateBound.parse("starts", starts),
                ends == null ? null : DateBound.parse("ends", ends),
                every == null ? null : Arguments.integer("every", every, 1, Dates.LARGEST_EVERY),
                skipTo == null ? null : dayOf(skipTo),
                zone);
    }

    private static SkipTo dayOf(String text) {
        String typed = Spelling.uniform(Arguments.brief("skipTo", text));
        return Arrays.stream(SkipTo.values())
                .filter(day -> Spelling.uniform(day.name()).equals(typed))
                .findFirst()
                .orElseThrow(() -> Arguments.refusal("skipTo", text, "none, previous-day or next-day"));
    }
}
