package dev.punctual.spring.internal.cluster.claim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.internal.cluster.store.DatabaseClock;
import org.junit.jupiter.api.Test;

class DatabaseClockTest {

    private long monotonic;
    private long offset = 1_000_000;
    private long eachWay = 10;

    private final DatabaseClock clock = new DatabaseClock(this::askDatabase, () -> monotonic);

    @Test
    void itTrailsTheDatabaseByTheTimeThatAnAnswerTakes() {
        monotonic += 5_000;

        assertThat(lag()).isEqualTo(10);
    }

    @Test
    void aQuickerAnswerNarrowsTheLagAndASlowerOneLeavesIt() {
        eachWay = 2;
        clock.synchronize();
        assertThat(lag()).isEqualTo(2);

        eachWay = 500;
        clock.synchronize();
        assertThat(lag()).isEqualTo(2);
    }

    @Test
    void itFollowsAStepEitherWay() {
        for (long step : new long[] {60_000, -90_000}) {
            offset += step;
            clock.synchronize();

            assertThat(lag()).isEqualTo(10);
        }
    }

    private long askDatabase() {
        monotonic += eachWay;
        long answer = monotonic + offset;
        monotonic += eachWay;
        return answer;
    }

    private long lag() {
        return monotonic + offset - clock.now();
    }
}
