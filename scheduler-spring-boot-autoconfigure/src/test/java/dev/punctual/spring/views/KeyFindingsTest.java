package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.CurrentFire;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskFindings.Finding;
import dev.punctual.spring.TaskFindings.Kind;
import dev.punctual.spring.internal.cluster.claim.Server;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Findings over keys, which no listing shows. In a cluster they are asked of a replica that runs none. */
class KeyFindingsTest {

    private static final Duration DAY = Duration.ofDays(1);

    @ParameterizedTest
    @ValueSource(strings = {"node", "cluster"})
    void troubledKeysAreFoundAmongSoundOnes(String scope) {
        String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
        check(url, scope);
    }

    @Tag("databases")
    @ParameterizedTest
    @EnumSource
    void eachServerAnswersAlike(Server server) {
        check(server.newSchema(), "cluster");
    }

    @Test
    void aMethodThatNoReplicaRunsIsUnattended() {
        replica("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", "cluster")
                .withPropertyValues("scheduling.enabled=false")
                .run(web -> Deployment.eventually(
                        () -> assertThat(web.getBean(TaskControl.class).findings(DAY))
                                .extracting(Finding::kind, Finding::task)
                                .containsExactly(tuple(Kind.UNATTENDED, "digest"))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"scheduling.enabled", "scheduling.defaults.enabled", "scheduling.tasks.digest.enabled"})
    void aWebReplicasHealthFollowsTheSilenceOfKeys(String role) {
        ApplicationContextRunner worker = replica("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", "cluster")
                .withPropertyValues("scheduling.tasks.digest.max-silence=1s");
        worker.withPropertyValues(role + "=false").run(web -> {
            HealthIndicator health = web.getBean(HealthIndicator.class);
            assertThat(health.health().getStatus()).isEqualTo(Status.UP);

            web.getBean(KeyedSchedules.class).putFixedRate("digest", "ann", Duration.ofSeconds(1));
            Deployment.eventually(() -> assertThat(health.health().getStatus()).isEqualTo(Status.DOWN));
            assertThat(web.getBean(TaskControl.class)
                            .status("digest.ann")
                            .fires()
                            .started())
                    .isZero();

            worker.run(up -> Deployment.eventually(
                    () -> assertThat(health.health().getStatus()).isEqualTo(Status.UP)));
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"node", "cluster"})
    void aSilentKeyIsStillFoundOnceItsCalendarSkipsAFire(String scope) {
        Predicate<Instant> holidays = fire -> true;
        replica("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", scope)
                .withBean("holidays", Predicate.class, () -> holidays)
                .withPropertyValues(
                        "scheduling.tasks.digest.max-silence=100ms", "scheduling.tasks.digest.skip-when=holidays")
                .run(context -> {
                    TaskControl tasks = context.getBean(TaskControl.class);
                    LocalTime soon = LocalTime.now(ZoneOffset.UTC).plusSeconds(2);
                    String daily = soon.getSecond() + " " + soon.getMinute() + " " + soon.getHour() + " * * *";
                    context.getBean(KeyedSchedules.class).putCron("digest", "ann", daily, "UTC");
                    Deployment.eventually(
                            () -> assertThat(tasks.status("digest.ann").fires().skipped())
                                    .isOne());
                    // An action stores the skip, if no claim has yet.
                    tasks.reset("digest.ann");

                    assertThat(tasks.findings(DAY))
                            .extracting(Finding::kind, Finding::task)
                            .containsExactly(tuple(Kind.SILENT, "digest.ann"));
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"node", "cluster"})
    void aKeysSilenceIsToldAfterASuccessHasEndedIt(String scope) {
        replica("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", scope)
                .withPropertyValues("scheduling.tasks.digest.max-silence=1ms")
                .run(context -> {
                    TaskControl tasks = context.getBean(TaskControl.class);
                    context.getBean(KeyedSchedules.class)
                            .putOnce("digest", "ann", Instant.now().plusMillis(500));

                    Deployment.eventually(() -> assertThat(tasks.findings(DAY))
                            .extracting(Finding::kind, Finding::task, Finding::ongoing)
                            .containsExactly(tuple(Kind.SILENT, "digest.ann", false)));
                });
    }

    private static ApplicationContextRunner replica(String url, String scope) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withBean(DataSource.class, () -> new DriverManagerDataSource(url))
                .withBean(Digests.class)
                .withPropertyValues(
                        "spring.application.name=shop",
                        "scheduling.cluster.initialize-schema=always",
                        "scheduling.defaults.scope=" + scope);
    }

    private static void check(String url, String scope) {
        ApplicationContextRunner replica = replica(url, scope);
        replica.run(worker -> replica.withPropertyValues("scheduling.enabled=false")
                .run(web -> {
                    KeyedSchedules keys = worker.getBean(KeyedSchedules.class);
                    TaskControl steering = worker.getBean(TaskControl.class);
                    TaskControl tasks = (scope.equals("node") ? worker : web).getBean(TaskControl.class);
                    Stream.of("sound", "flaky", "paused", "removed")
                            .forEach(key -> keys.putCron("digest", key, "0 0 0 29 2 *", "UTC"));
                    Deployment.eventually(() -> assertThat(tasks.findings(DAY)).isEmpty());

                    Digests digests = worker.getBean(Digests.class);
                    digests.fail = true;
                    run(steering, "digest.removed", 1);
                    keys.remove("digest", "removed");
                    Deployment.eventually(() -> assertThat(steering.findings(DAY))
                            .extracting(Finding::kind, Finding::task)
                            .containsExactly(tuple(Kind.FAILED, "digest")));

                    run(steering, "digest.flaky", 1);
                    run(steering, "digest.flaky", 2);
                    digests.fail = false;
                    run(steering, "digest.flaky", 3);
                    steering.pause("digest.paused", "audit", null);
                    assertThat(tasks.findings(DAY))
                            .extracting(Finding::kind, Finding::task, Finding::ongoing, Finding::count, Finding::reason)
                            .containsExactly(
                                    tuple(Kind.FAILED, "digest.flaky", false, 2L, "No such mailbox"),
                                    tuple(Kind.PAUSED, "digest.paused", true, null, "audit"));
                    assertThat(tasks.findings(Duration.ofNanos(1)))
                            .extracting(Finding::task)
                            .containsExactly("digest.paused");

                    digests.fail = true;
                    IntStream.range(0, 320).forEach(key -> keys.putOnce("digest", "once" + key, Instant.now()));
                    Deployment.eventually(
                            () -> assertThat(tasks.findings(DAY).total()).isEqualTo(322));
                    assertThat(tasks.findings(DAY).totalIsLowerBound()).isTrue();
                    assertThat(tasks.findings(DAY))
                            .hasSize(100)
                            .last()
                            .extracting(Finding::kind)
                            .isEqualTo(Kind.PAUSED);
                }));
    }

    private static void run(TaskControl tasks, String key, int runs) {
        tasks.run(key);
        Deployment.eventually(() -> assertThat(tasks.status(key).recentRuns()).hasSize(runs));
    }

    static class Digests {

        volatile boolean fail;

        @KeyedTask("digest")
        void send(String key) {
            if (fail) {
                CurrentFire.get().fail("No such mailbox");
            }
        }
    }
}
