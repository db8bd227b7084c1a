package com.example.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An application with the starter alone, and so with no web server to keep it alive. */
@Tag("plain")
class LifecycleTest {

    private static final int ENDED_BY_SIGTERM = 143;

    enum Threads {
        PLATFORM(false, " on Thread\\[.*scheduling-\\d+"),
        VIRTUAL(true, " on VirtualThread\\[.*scheduling-\\d+");

        private final String setting;
        private final String pattern;

        Threads(boolean virtual, String pattern) {
            this.setting = "spring.threads.virtual.enabled=" + virtual;
            this.pattern = pattern;
        }
    }

    static Stream<Threads> threads() {
        return Runtime.version().feature() >= 21 ? Stream.of(Threads.values()) : Stream.of(Threads.PLATFORM);
    }

    @ParameterizedTest
    @MethodSource("threads")
    void staysUpForItsTasksAndRunsThemOnOurThreads(Threads threads) throws Exception {
        try (RunningJar app = RunningJar.consumer(threads.setting, "scheduling.tasks.jobs.poll.initial-delay=2s")) {
            app.awaitOutput("(?s)main returned(.*?ran jobs.poll){3}");

            assertThat(app.output())
                    .containsPattern("ran jobs.poll" + threads.pattern)
                    .doesNotContain("WARN", "ERROR");
        }
    }

    @ParameterizedTest
    @MethodSource("threads")
    void exitsWhenItHasNoTask(Threads threads) throws Exception {
        try (RunningJar app = RunningJar.consumer(threads.setting, "spring.profiles.active=no-tasks")) {
            assertThat(app.awaitExit()).isZero();
            assertThat(app.output()).contains("main returned");
        }
    }

    @ParameterizedTest
    @MethodSource("threads")
    void sigtermLetsTheRunFinishStartsNoOtherAndWaitsForNoDistantFire(Threads threads) throws Exception {
        try (RunningJar app = RunningJar.consumer(
                threads.setting,
                "scheduling.pool.size=1",
                "scheduling.start-on=ready",
                "scheduling.tasks.jobs.block.fixed-rate=10ms")) {
            app.awaitOutput("main returned");
            app.awaitOutput("ran jobs.block");

            app.sendSigterm();
            app.awaitOutput("shutting down");
            app.closeInput();

            assertThat(app.awaitExit()).isEqualTo(ENDED_BY_SIGTERM);
            String output = app.output();
            assertThat(output).contains("released, interrupted=false").doesNotContain("Rejected", "ERROR");
            assertThat(output.substring(output.indexOf("shutting down"))).doesNotContain("ran jobs.");
        }
    }
}
