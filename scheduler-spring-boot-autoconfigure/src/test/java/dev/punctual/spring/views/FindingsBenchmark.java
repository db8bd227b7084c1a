package dev.punctual.spring.views;

import dev.punctual.CurrentFire;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.internal.cluster.claim.PlayedNights;
import dev.punctual.spring.internal.cluster.claim.PlayedNights.Night;
import dev.punctual.spring.internal.cluster.claim.Server;
import dev.punctual.spring.views.App.Stack;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** Times findings, on a quiet day and after a bad one. Surefire runs it only when it is named. */
@Tag("databases")
class FindingsBenchmark {

    private static final int TASKS = 10_000;
    private static final int KEYS = 1_000_000;
    private static final Duration DAY = Duration.ofDays(1);

    @Test
    void tasksOnANode() {
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class), "logging.level.dev.punctual=off")) {
            AtomicBoolean fails = new AtomicBoolean();
            for (int index = 0; index < TASKS; index++) {
                app.named("task-" + index)
                        .scheduleAtFixedRate(
                                () -> {
                                    if (fails.get()) {
                                        CurrentFire.get().fail("down");
                                    }
                                },
                                Duration.ofHours(1));
            }
            app.time().advance(Duration.ofHours(20));
            measure("10,000 node tasks, sound", app);
            fails.set(true);
            app.time().advance(Duration.ofHours(5));
            measure("10,000 node tasks, all failing", app);
        }
    }

    @Test
    void rowsOnPostgreSql() {
        try (App app = App.start(
                Stack.MVC,
                List.of(PageMonthTest.Beans.class),
                "database=" + Server.POSTGRESQL.newSchema(),
                "spring.application.name=shop",
                "scheduling.cluster.initialize-schema=always",
                "scheduling.defaults.scope=cluster")) {
            JdbcTemplate jdbc = new JdbcTemplate(app.context().getBean(DataSource.class));
            PlayedNights nights = new PlayedNights(jdbc);
            String cron = "0 0 "
                    + Instant.now()
                            .minus(Duration.ofHours(10))
                            .atOffset(ZoneOffset.UTC)
                            .getHour() + " * * *";
            for (String key : List.of("sound", "failing")) {
                app.context().getBean(KeyedSchedules.class).putCron("digest", key, cron, "UTC");
                nights.play(
                        "digest/" + key,
                        "",
                        due -> new Night(
                                Duration.ZERO, Duration.ofSeconds(1), null, key.equals("sound") ? null : "down"));
            }
            nights.copy("digest/sound", KEYS * 9 / 10);
            nights.copy("digest/failing", KEYS / 10);
            jdbc.execute("analyze punctual_schedules");
            measure("a million keys, a tenth failing", app);
            jdbc.execute("truncate punctual_schedules");

            for (int index = 0; index < TASKS; index++) {
                app.named("task-" + index)
                        .scheduleAtFixedRate(() -> {}, Instant.now().plus(DAY), DAY);
            }
            measure("10,000 cluster tasks", app);
        }
    }

    private static void measure(String subject, App app) {
        System.out.printf(
                "%s: %d findings in %s; with a listing over HTTP in %s%n",
                subject,
                app.control().findings(DAY).total(),
                time(() -> app.control().findings(DAY)),
                time(() -> app.get("scheduling?findings=24h&size=20")));
    }

    /** A cluster's rows are read anew at most once a second, so the slowest round is one that had to. */
    private static String time(Runnable read) {
        long[] millis = LongStream.range(0, 55)
                .map(round -> {
                    long start = System.nanoTime();
                    read.run();
                    return (System.nanoTime() - start) / 1_000_000;
                })
                .skip(10)
                .sorted()
                .toArray();
        return millis[millis.length / 2] + " ms, at worst " + millis[millis.length - 1];
    }
}
