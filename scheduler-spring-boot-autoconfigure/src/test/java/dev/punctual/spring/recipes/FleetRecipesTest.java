package dev.punctual.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.Fleet;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.internal.config.VirtualApplication;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.SchedulingConfigurer;

/** The recipes for several replicas. Those that need a database run on the real clock. */
class FleetRecipesTest {

    private static final Recipe ROLES = Recipe.titled("Run jobs on the workers only");
    private static final String STAGING =
            Recipe.titled("Run nothing on a staging copy").yaml();

    private final String database = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    private final VirtualTime time = VirtualTime.startingAt(Instant.parse("2027-03-01T01:59:00Z"), ZoneOffset.UTC);
    private final BlockingQueue<String> runs = new LinkedBlockingQueue<>();

    @Test
    void whatAWebReplicaAsksForRunsOnAWorker() {
        shop("web", ROLES.blocks("yaml").get(1)).run(web -> {
            web.getBean(TaskControl.class).run("settlement");
            web.getBean(KeyedSchedules.class).putOnce("report", "acme", Instant.now());
            scheduleByName(web, "web");

            shop("worker").run(worker -> {
                scheduleByName(worker, "worker");
                assertThat(List.of(nextRun(), nextRun(), nextRun()))
                        .containsExactlyInAnyOrder("settlement on worker", "acme on worker", "sync on worker");
            });
        });
        assertThat(runs).isEmpty();
    }

    @Test
    void theSecondJobOfAGroupWaitsForTheFirstOnAnyReplica() {
        Semaphore end = new Semaphore(0);
        ApplicationContextRunner replica = replica(ROLES.yaml())
                .withPropertyValues(
                        "scheduling.tasks.ledger.post.cron=0 0 0 29 2 *",
                        "scheduling.tasks.ledger.balance.cron=0 0 0 29 2 *",
                        "scheduling.pool.size=2")
                .withBean(
                        "ledger",
                        Ledger.class,
                        () -> new Ledger(what -> {
                            runs.add(what);
                            end.acquire();
                        }));
        replica.run(first -> {
            TaskControl one = first.getBean(TaskControl.class);
            one.run("ledger.post");
            assertThat(nextRun()).isEqualTo("postings");
            one.drain();

            replica.run(second -> {
                second.getBean(TaskControl.class).run("ledger.balance");
                Fleet fleet = second.getBean(EngineAccess.class).engine().fleet();
                await().atMost(Duration.ofMinutes(1))
                        .until(() -> fleet.groups().get(0).waiting().contains("ledger.balance"));
                assertThat(runs).isEmpty();

                end.release(2);
                assertThat(nextRun()).isEqualTo("balances");
            });
        });
    }

    @Test
    void theSecondJobRunsOnceAfterEachSuccessOfTheFirst() {
        AtomicBoolean isDown = new AtomicBoolean(true);
        VirtualApplication.on(time, "other: 1")
                .withBean("pipeline", Pipeline.class)
                .withBean(Warehouse.class, () -> what -> {
                    if (isDown.getAndSet(false)) {
                        throw new IllegalStateException("The warehouse is down");
                    }
                    runs.add(what);
                })
                .run(context -> {
                    time.advance(Duration.ofHours(25));
                    await().atMost(Duration.ofMinutes(1)).until(() -> {
                        time.advance(Duration.ZERO);
                        return runs.size() > 1;
                    });
                    time.advance(Duration.ofHours(1));

                    assertThat(runs).containsExactly("orders", "totals");
                });
    }

    @Test
    void stagingLeavesTheCopiedRowsAloneThoughTheyAreDue() {
        shop("production", ROLES.blocks("yaml").get(1)).run(production -> {
            production.getBean(TaskControl.class).run("settlement");
            production.getBean(KeyedSchedules.class).putOnce("report", "acme", Instant.now());
        });

        shop("staging", STAGING).run(staging -> {
            assertThat(staging.getBean(TaskControl.class).find("report.acme")).isEmpty();
            staging.getBean(TaskControl.class).run("settlement");
            staging.getBean(KeyedSchedules.class).putOnce("report", "tester", Instant.now());
            scheduleByName(staging, "staging");

            shop("production")
                    .run(production -> assertThat(List.of(nextRun(), nextRun()))
                            .containsExactlyInAnyOrder("settlement on production", "acme on production"));
        });
        assertThat(runs).isEmpty();
    }

    @Test
    void stagingRunsNoNodeTaskAndNothingFromCode() {
        assertThat(nodeRunsOfADay("other: 1"))
                .containsOnly("method", "key", "configurer", "named", "own", "unnamed", "once");
        assertThat(nodeRunsOfADay(STAGING)).containsOnly("own", "unnamed", "once");
        assertThat(nodeRunsOfADay(STAGING, "spring.profiles.active=staging")).isEmpty();
    }

    private static List<String> nodeRunsOfADay(String yaml, String... properties) {
        VirtualTime day = VirtualTime.startingAt(Instant.parse("2027-03-01T00:00:00Z"), ZoneOffset.UTC);
        Duration hour = Duration.ofHours(1);
        List<String> ran = new CopyOnWriteArrayList<>();
        VirtualApplication.on(day, yaml)
                .withPropertyValues(properties)
                .withPropertyValues("scheduling.tasks.own.enabled=true", "scheduling.tasks.report.scope=node")
                .withUserConfiguration(Staging.class)
                .withBean(Billing.class, () -> new Billing(date -> ran.add("method")))
                .withBean(Mailer.class, () -> ran::add)
                .withBean(TenantReports.class)
                .withBean(
                        SchedulingConfigurer.class,
                        () -> registrar -> registrar.addFixedRateTask(() -> ran.add("configurer"), hour))
                .run(context -> {
                    PunctualTaskScheduler scheduler = context.getBean(PunctualTaskScheduler.class);
                    context.getBean(KeyedSchedules.class).putFixedRate("report", "key", hour);
                    scheduler.named("named").scheduleAtFixedRate(() -> ran.add("named"), hour);
                    scheduler.named("own").scheduleAtFixedRate(() -> ran.add("own"), hour);
                    scheduler.scheduleAtFixedRate(() -> ran.add("unnamed"), hour);
                    scheduler.schedule(() -> ran.add("once"), day.now().plus(hour));
                    day.advance(Duration.ofDays(1));
                });
        return ran;
    }

    private void scheduleByName(ApplicationContext context, String replica) {
        context.getBean(PunctualTaskScheduler.class)
                .named("sync")
                .scheduleAtFixedRate(() -> runs.add("sync on " + replica), Duration.ofDays(1));
    }

    private ApplicationContextRunner shop(String name, String... profile) {
        return replica(Stream.concat(Stream.of(profile), Stream.of(ROLES.yaml()))
                        .toArray(String[]::new))
                .withPropertyValues("scheduling.tasks.settlement.cron=0 0 0 29 2 *")
                .withBean(Settlement.class, () -> new Settlement(day -> runs.add("settlement on " + name)))
                .withBean(Mailer.class, () -> tenant -> runs.add(tenant + " on " + name))
                .withBean(TenantReports.class);
    }

    /** Takes files of settings, of which the first wins. */
    private ApplicationContextRunner replica(String... yamls) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withInitializer(context -> Stream.of(yamls)
                        .map(Recipe::load)
                        .forEach(context.getEnvironment().getPropertySources()::addLast))
                .withBean(DataSource.class, () -> new DriverManagerDataSource(database));
    }

    private String nextRun() throws InterruptedException {
        return Objects.requireNonNull(runs.poll(1, TimeUnit.MINUTES), "Nothing has run");
    }
}
