package dev.punctual.spring.internal.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FireMdcTest {

    @Test
    void writesADueInstantAsTheJdkDoes() {
        Random random = new Random(1);
        int[] steps = {1, 1_000, 1_000_000, 100_000_000, 1_000_000_000};
        long second = 0;
        for (int round = 0; round < 5_000; round++) {
            second = random.nextInt(4) == 0 ? random.nextLong(-9_000_000_000L, 9_000_000_000L) : second;
            int step = steps[random.nextInt(steps.length)];
            Instant due = Instant.ofEpochSecond(second, (long) random.nextInt(1_000_000_000 / step) * step);

            assertThat(FireMdc.format(due)).isEqualTo(due.toString());
        }
    }
}
