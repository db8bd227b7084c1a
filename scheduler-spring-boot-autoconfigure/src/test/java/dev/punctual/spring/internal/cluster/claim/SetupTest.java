package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.TestCluster.YEARLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.cluster.LazyCluster;
import dev.punctual.spring.internal.cluster.store.Dialect;
import dev.punctual.spring.internal.config.InvalidSettingException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.flyway.FlywayAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.LifecycleProcessor;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.CronTrigger;

class SetupTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    private final ApplicationContextRunner bare = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
            .withBean(TestCluster.Job.class, () -> new TestCluster.Job(() -> {}))
            .withPropertyValues(
                    "spring.application.name=shop",
                    "scheduling.tasks.job.fixed-rate=1h",
                    "scheduling.defaults.scope=cluster");

    private final ApplicationContextRunner withDatabase =
            bare.withConfiguration(AutoConfigurations.of(DataSourceAutoConfiguration.class));

    @ParameterizedTest
    @CsvSource({
        "com.github.kagkarlsson, com.github.kagkarlsson:db-scheduler:16.12.0",
        "org.springframework.jdbc, org.springframework.boot:spring-boot-starter-jdbc"
    })
    void aMissingDependencyIsNamed(String hidden, String artifact) {
        assertRefused(bare.withClassLoader(new FilteredClassLoader(hidden)), "Add the dependency " + artifact);
    }

    @Test
    void aMissingOrAmbiguousDataSourceIsRefused() {
        assertRefused(bare, "there is no DataSource");
        assertRefused(
                bare.withBean("one", DataSource.class, DriverManagerDataSource::new)
                        .withBean("two", DataSource.class, DriverManagerDataSource::new),
                "@Primary");
    }

    @Test
    void theDataSourceMayBeNamed() {
        ApplicationContextRunner two = bare.withBean("orders", DataSource.class, DriverManagerDataSource::new)
                .withBean("jobs", DataSource.class, () -> new DriverManagerDataSource(Replicas.h2("")));

        two.withPropertyValues("scheduling.cluster.data-source=jobs")
                .run(context -> assertThat(context).hasNotFailed());
        assertRefused(
                two.withPropertyValues("scheduling.cluster.data-source=job"),
                "The DataSource beans are [orders, jobs]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"16.1.0", "17.0.0"})
    void anotherVersionOfDbSchedulerIsRefusedWithTheOnesThatWork(String version, @TempDir Path jar) throws IOException {
        Files.createDirectories(jar.resolve(DbSchedulerVersion.POM).getParent());
        Files.writeString(jar.resolve(DbSchedulerVersion.POM), "version=" + version);

        try (URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null)) {
            assertThatThrownBy(() -> DbSchedulerVersion.requireCompatible(loader, () -> "linked"))
                    .hasMessageContainingAll("db-scheduler " + version + " is not supported", "to 16.12.0");
        }
    }

    @Test
    void aDbSchedulerThatDoesNotLinkIsRefusedInTheSameWay() {
        assertThatThrownBy(() -> DbSchedulerVersion.requireCompatible(null, () -> {
                    throw new NoSuchMethodError("void com.github.kagkarlsson.scheduler.Scheduler.<init>()");
                }))
                .hasMessageContainingAll("does not fit", "to 16.12.0");
    }

    @Test
    void aDatabaseThatCannotBeReachedIsRefused() {
        Link link = new Link(cluster.jdbc().getDataSource());
        link.cut();

        assertRefused(
                bare.withBean(DataSource.class, () -> link),
                "cannot be reached (java.sql.SQLException: Connection refused)");
    }

    @Test
    void aDatabaseOfAnotherMakeIsRefused() {
        assertThatThrownBy(() -> Dialect.of("Oracle")).hasMessageContaining("leads to Oracle");
    }

    @Test
    void aMissingClusterNameIsRefused() {
        assertRefused(withDatabase.withPropertyValues("spring.application.name="), "the cluster has no name");
    }

    @Test
    void missingTablesAreRefusedWithTheSchemaToApply(@TempDir Path folder) {
        assertRefused(
                withDatabase.withPropertyValues("scheduling.cluster.initialize-schema=never"),
                "dev/punctual/cluster/schema-h2.sql");

        ApplicationContextRunner onDisk =
                withDatabase.withPropertyValues("spring.datasource.url=jdbc:h2:" + folder.resolve("shop"));
        assertRefused(onDisk, "initialize-schema=always");
        onDisk.withPropertyValues("scheduling.cluster.initialize-schema=always")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void replicasThatStartTogetherMakeTheTablesOnce() {
        SchemaRace.run(cluster.jdbc().getDataSource());
    }

    @Test
    void tablesInANewerFormatAreRefused() {
        cluster.start("a", YEARLY).close();
        cluster.jdbc().update("insert into punctual_version values (3)");

        assertThatThrownBy(() -> cluster.start("b", YEARLY))
                .hasMessageContaining("tables are in format 3")
                .hasMessageContaining("Upgrade");
    }

    @ParameterizedTest
    @CsvSource({"state 3, is in format 3", "stale 2, Delete a task's row"})
    void aRowThatCannotBeReadIsRefused(String line, String advice) {
        cluster.start("a", YEARLY).close();
        cluster.overwrite(cluster.text().replace("state 2", line));

        assertThatThrownBy(() -> cluster.start("b", YEARLY))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining(advice);
    }

    @Test
    void aTriggerBuiltInCodeIsRefused() {
        Node node = cluster.start("a", "scheduling.defaults.scope=cluster");

        assertThatThrownBy(() -> node.named("feed").schedule(() -> {}, new CronTrigger("0 0 * * * *")))
                .hasMessageContaining("scheduling.tasks.feed.cron");
    }

    @Test
    void flywayRunsFirstEvenForATaskScheduledWhileBeansAreMade(@TempDir Path migrations) throws IOException {
        try (InputStream schema = new ClassPathResource(Dialect.H2.script()).getInputStream()) {
            Files.copy(schema, migrations.resolve("V1__punctual.sql"));
        }

        withDatabase
                .withConfiguration(AutoConfigurations.of(FlywayAutoConfiguration.class))
                .withUserConfiguration(EarlyBird.class)
                .withPropertyValues(
                        "scheduling.cluster.initialize-schema=never",
                        "spring.flyway.locations=filesystem:" + migrations)
                .run(context -> context.getBean(EarlyBird.class).run.get(30, TimeUnit.SECONDS));
    }

    @Test
    void anApplicationWithNoClusterTaskTouchesNoDatabase() {
        Link link = new Link(cluster.jdbc().getDataSource());

        bare.withBean(DataSource.class, () -> link)
                .withPropertyValues("scheduling.defaults.scope=node")
                .run(context -> {
                    assertThat(context.getBeanFactory().containsSingleton("punctualCluster"))
                            .isFalse();
                    assertThat(context.getBean(LazyCluster.class).details()).isEmpty();
                    assertThat(link.uses()).isZero();
                });
    }

    /** A training run for class data sharing exits just before the lifecycle's beans start. */
    @Test
    void aKeyedMethodTouchesNoDatabaseBeforeTheContextIsRefreshed() {
        Link link = new Link(cluster.jdbc().getDataSource());
        List<Integer> uses = new ArrayList<>();
        bare.withBean(DataSource.class, () -> link)
                .withBean(ClusterKeysTest.Reminders.class)
                .withBean("lifecycleProcessor", LifecycleProcessor.class, () -> new DefaultLifecycleProcessor() {
                    @Override
                    public void onRefresh() {
                        uses.add(link.uses());
                        super.onRefresh();
                    }
                })
                .run(context -> {
                    assertThat(uses).containsExactly(0);
                    assertThat(link.uses()).isPositive();
                });
    }

    @Test
    void aScopeLeftUnderANameWhoseStoredScheduleAnotherTaskHasStopsStartUp() {
        Node before = cluster.start("a", "scheduling.defaults.scope=cluster");
        before.named("invoices").scheduleAtFixedRate(() -> {}, Duration.ofHours(1));
        before.close();

        assertRefused(
                new ApplicationContextRunner()
                        .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                        .withBean(DataSource.class, () -> cluster.jdbc().getDataSource())
                        .withBean(Renamed.class)
                        .withPropertyValues("spring.application.name=shop", "scheduling.tasks.invoices.scope=cluster"),
                "scheduling.tasks.invoices.scope");
    }

    private static void assertRefused(ApplicationContextRunner application, String advice) {
        application.run(context -> assertThat(
                        Stream.iterate(context.getStartupFailure(), Objects::nonNull, Throwable::getCause))
                .filteredOn(InvalidSettingException.class::isInstance)
                .singleElement()
                .extracting(Throwable::getMessage)
                .asString()
                .contains(advice));
    }

    static class Renamed {

        @TaskName("billing")
        @Scheduled(fixedRate = 3_600_000)
        void bill() {}
    }

    static class EarlyBird {

        final ScheduledFuture<?> run;

        EarlyBird(PunctualTaskScheduler scheduler) {
            run = scheduler.named("early").schedule(() -> {}, Instant.now());
        }
    }
}
