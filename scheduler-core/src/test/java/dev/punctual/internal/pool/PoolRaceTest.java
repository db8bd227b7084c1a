package dev.punctual.internal.pool;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Lincheck plays each {@link Race} in many interleavings, and fails on an exception or a deadlock. The system property
 * {@code interleavings} sets how many, and {@code races} names which.
 */
@Tag("races")
class PoolRaceTest {

    /** These neither wait nor wake. Switching threads inside them would only spend the search on dull interleavings. */
    private static final Set<String> SEQUENTIAL = Set.of(
            "dev.punctual.internal.queue.DeadlineQueue",
            "dev.punctual.internal.pool.Saturation",
            "java.util.ArrayList",
            "java.util.LinkedHashSet",
            "java.util.IdentityHashMap");

    static Stream<Race> races() {
        String names = System.getProperty("races");
        return names == null
                ? Stream.of(Race.values())
                : Stream.of(names.split(",")).map(Race::valueOf);
    }

    @ParameterizedTest
    @MethodSource("races")
    void survivesEveryInterleavingTried(Race race) throws NoSuchMethodException {
        Actor play = new Actor(Stage.class.getMethod("play", Race.class), List.of(race));

        new ModelCheckingOptions()
                .iterations(0)
                .addCustomScenario(new ExecutionScenario(List.of(), List.of(List.of(play)), List.of(), null))
                .invocationsPerIteration(Integer.getInteger("interleavings", race.interleavings()))
                .sequentialSpecification(Uneventful.class)
                .addGuarantee(forClasses(SEQUENTIAL::contains).allMethods().ignore())
                // Lincheck would take the lock's spinning, and any loop that only reads, for a livelock.
                .enableAwaitLoopsAnalysis(false)
                .loopIterationsBeforeThreadSwitch(4)
                .loopBound(5_000)
                .minimizeFailedScenario(false)
                .check(Stage.class);
    }

    public static class Stage {

        /** Lincheck instruments what it can reach from here, and not the classes of arguments. */
        final Race[] races = Race.values();

        public void play(Race race) throws Exception {
            race.play();
        }
    }

    /** What Lincheck compares each outcome with: a play returns normally. */
    public static class Uneventful {

        public void play(Race race) {}
    }
}
