package dev.punctual.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.rules.SimulatedCluster.Fault;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs {@link SimulatedCluster} from a thousand seeds, or from as many as the property {@code seeds} says. */
class ClusterSimulationTest {

    @Test
    void theLedgerBalancesNoFireIsLostAndOneRunsTwiceOnlyAfterALapsedClaim() {
        Map<String, Long> seen = new ConcurrentHashMap<>();

        LongStream.range(0, Long.getLong("seeds", 1_000))
                .parallel()
                .forEach(seed -> run(seed, Fault.NONE)
                        .seen
                        .forEach((mishap, count) -> seen.merge(mishap, (long) count, Long::sum)));

        assertThat(seen)
                .containsKeys("kill", "freeze", "lost reply", "slow statement", "deploy", "action", "take-over");
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
    void aPlantedFaultIsFound(Fault fault) {
        assertThatThrownBy(() -> LongStream.range(0, 1_000).forEach(seed -> run(seed, fault)))
                .rootCause()
                .hasMessageStartingWith("Broken: ");
    }

    private static SimulatedCluster run(long seed, Fault fault) {
        SimulatedCluster cluster = new SimulatedCluster(seed, fault);
        try {
            cluster.run();
        } catch (AssertionError | RuntimeException failure) {
            throw new AssertionError("Seed " + seed, failure);
        }
        return cluster;
    }
}
