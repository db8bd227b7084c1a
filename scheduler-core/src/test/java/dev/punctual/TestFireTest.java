package dev.punctual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class TestFireTest {

    private static final Instant TUESDAY = Instant.parse("2027-03-02T02:00:00Z");

    @Test
    void theJobSeesTheFireAndNothingIsLeftBehind() {
        List<CurrentFire> seen = new ArrayList<>();

        TestFire.dueAt(TUESDAY)
                .taskName("billing")
                .attempt(2)
                .manual()
                .lastSuccessfulDue(Instant.EPOCH)
                .run(() -> seen.add(CurrentFire.get()));

        assertThat(seen)
                .singleElement()
                .extracting(
                        CurrentFire::taskName,
                        CurrentFire::due,
                        CurrentFire::attempt,
                        CurrentFire::manual,
                        CurrentFire::lastSuccessfulDue)
                .containsExactly("billing", TUESDAY, 2, true, Optional.of(Instant.EPOCH));
        assertThat(CurrentFire.find()).isEmpty();
    }

    @Test
    void whatTheJobThrowsReachesTheTest() {
        assertThatThrownBy(() -> TestFire.dueAt(TUESDAY).run(() -> {
                    throw new TimeoutException();
                }))
                .isInstanceOf(TimeoutException.class);
        assertThat(CurrentFire.find()).isEmpty();
    }
}
