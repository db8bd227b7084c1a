package com.example.neighbours;

import static com.example.neighbours.Applications.start;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Runs one JVM under the real agent, which writes its spans to the log. */
@Tag("kotlin-otel")
class OpenTelemetryAgentTest {

    private static final String TRACE_ID = "([0-9a-f]{32})";

    @Test
    void eachRunHasItsSpanAndItsErrorIsLoggedInThatTraceAsOnStock(@TempDir Path directory) throws Exception {
        Path log = directory.resolve("log");
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-javaagent:" + System.getProperty("agent.jar"),
                        "-Dotel.traces.exporter=logging",
                        "-Dotel.metrics.exporter=none",
                        "-Dotel.logs.exporter=none",
                        "-Dlogging.pattern.console=%p trace=%X{trace_id} %m%n%nopex",
                        "-cp",
                        System.getProperty("java.class.path"),
                        OpenTelemetryAgentTest.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(process.waitFor(180, TimeUnit.SECONDS)).isTrue();
        } finally {
            process.destroyForcibly();
        }
        String output = Files.readString(log);
        System.out.print(output);

        String[] sections = output.split("SECTION");
        assertThat(sections).hasSize(4);
        for (String section : List.of(sections).subList(1, 4)) {
            List<String> spans = find(section, "'Job.fail' : " + TRACE_ID);
            assertThat(spans).hasSizeGreaterThan(1).doesNotHaveDuplicates();
            assertThat(find(section, "ERROR trace=" + TRACE_ID + " Unexpected error occurred in scheduled task"))
                    .isEqualTo(spans);
        }
    }

    /** Runs the job on stock Spring, on Punctual's scheduler, and on a watched one. */
    public static void main(String[] args) throws InterruptedException {
        runJob(Job.class, Applications.WITHOUT_PUNCTUAL);
        runJob(Job.class);
        runJob(WithOwnScheduler.class);
    }

    private static void runJob(Class<?> source, String... settings) throws InterruptedException {
        System.out.println("SECTION");
        try (var context = start(source, settings)) {
            context.getBean(Job.class).runs.await();
        }
    }

    private static List<String> find(String text, String regex) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    static class Job {

        final CountDownLatch runs = new CountDownLatch(3);

        @Scheduled(fixedDelay = 20)
        void fail() {
            runs.countDown();
            throw new IllegalStateException("out of stock");
        }
    }

    @Import(Job.class)
    static class WithOwnScheduler {
        @Bean
        ThreadPoolTaskScheduler taskScheduler() {
            return new ThreadPoolTaskScheduler();
        }
    }
}
