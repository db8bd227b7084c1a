package dev.punctual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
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

    @Test
    void theTestReadsWhatTheLatestRunHasReported() {
        TestFire fire = TestFire.dueAt(TUESDAY);
        fire.run(() -> {
            CurrentFire current = CurrentFire.get();
            current.note("billing");
            CompletableFuture.runAsync(() -> current.progress(963, 1000)).join();
            current.note("billed 963");
            current.fail("37 cards were declined");
        });

        assertThat(fire.note()).contains("billed 963");
        assertThat(fire.progress()).contains(new TestFire.Progress(963, 1000));
        assertThat(fire.failure()).contains("37 cards were declined");

        fire.run(() -> {});
        assertThat(List.of(fire.note(), fire.progress(), fire.failure())).containsOnly(Optional.empty());
    }

    @Test
    void aLongNoteIsCutBetweenCharactersAndNegativeProgressIsRefused() {
        TestFire fire = TestFire.dueAt(TUESDAY);

        fire.run(() -> CurrentFire.get().note("x".repeat(500)));
        assertThat(fire.note()).contains("x".repeat(500));
        fire.run(() -> CurrentFire.get().note("😀".repeat(300)));
        assertThat(fire.note()).contains("😀".repeat(249) + "…");
        assertThatThrownBy(() -> fire.run(() -> CurrentFire.get().progress(-1, 5)))
                .hasMessageContaining("-1 of 5");
    }

    @Test
    void theNominalInstantIsTheDueOneUnlessItIsSet() {
        Instant friday = Instant.parse("2027-01-29T18:00:00Z");
        Instant sunday = Instant.parse("2027-01-31T18:00:00Z");

        TestFire.dueAt(friday)
                .run(() -> assertThat(CurrentFire.get().nominalDue()).isEqualTo(friday));
        TestFire.dueAt(friday).nominalDue(sunday).attempt(2).run(() -> {
            assertThat(CurrentFire.get().due()).isEqualTo(friday);
            assertThat(CurrentFire.get().nominalDue()).isEqualTo(sunday);
        });
    }
}
