package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.config.Logged;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * The recipe of docs/shedlock.md, with real ShedLock on the cluster's database. The test sets that database's clock,
 * which the lock and cluster scope both follow, and gives the replicas in node scope virtual time. So it decides who
 * comes first to each hourly fire.
 */
public class ShedLockMoveTest {

    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final String[] GUARD = {"misfire=drop", "grace=25m"};

    /** How far the database's clock is ahead of the real one. */
    private static volatile Duration ahead = Duration.ZERO;

    private enum Step {
        LOCK,
        BOTH,
        CLUSTER
    }

    /** @param time null in cluster scope */
    private record Replica(AnnotationConfigApplicationContext context, VirtualTime time) {}

    private final DataSource database = new DriverManagerDataSource(
            "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;BUILTIN_ALIAS_OVERRIDE=TRUE");
    private final JdbcTemplate jdbc = new JdbcTemplate(database);
    private final Deque<Replica> replicas = new ArrayDeque<>();

    /** The hour of each fire that has run, and the step of the replica that ran it. */
    private final List<String> runs = new CopyOnWriteArrayList<>();

    @AutoClose
    private final Logged log = Logged.fromNow();

    private int hour;

    /** Stands in for H2's {@code CURRENT_TIMESTAMP}. */
    public static OffsetDateTime databaseTime(int... precision) {
        return Instant.now().plus(ahead).atZone(ZoneId.systemDefault()).toOffsetDateTime();
    }

    @BeforeEach
    void createLockTable() {
        setClock(1);
        jdbc.execute("create alias current_timestamp for '" + getClass().getName() + ".databaseTime'");
        jdbc.execute("create table shedlock(name varchar(64) primary key, lock_until timestamp(3) not null,"
                + " locked_at timestamp(3) not null, locked_by varchar(255) not null)");
    }

    @AfterEach
    void stopAll() {
        replicas.forEach(replica -> replica.context().close());
        jdbc.execute("shutdown");
    }

    @Test
    void eachFireRunsOnceThroughEveryStepThereAndBack() {
        start(Step.LOCK);
        start(Step.LOCK);
        fire();

        replaceOldest(Step.BOTH, GUARD);
        fire();
        fireWithClusterScopeLate();
        assertThat(log.text()).contains("step 2 of 3 in moving from ShedLock: billing.");
        replaceOldest(Step.BOTH, GUARD);
        fire();

        replaceOldest(Step.CLUSTER);
        fire();
        replaceOldest(Step.CLUSTER);
        fire();

        replaceOldest(Step.BOTH, GUARD);
        fire();
        replaceOldest(Step.BOTH, GUARD);
        fire();

        replaceOldest(Step.LOCK);
        fireWithClusterScopeLate();
        fire();
        replaceOldest(Step.LOCK);
        fire();

        // A second try finds the row of the first, whose next fire has passed and whose lock has ended.
        setClock(45);
        replaceOldest(Step.BOTH, GUARD);
        awaitClusterScope();
        fire();

        assertThat(runs)
                .map(run -> run.replaceAll("^([57]) .*", "$1 either"))
                .containsExactly(
                        "1 LOCK",
                        "2 BOTH",
                        "3 LOCK",
                        "4 BOTH",
                        "5 either",
                        "6 CLUSTER",
                        "7 either",
                        "8 BOTH",
                        "9 LOCK",
                        "10 BOTH",
                        "11 LOCK",
                        "12 BOTH");
        assertThat(stored().lockedOut()).isEqualTo(2);
        assertThat(stored().fires().missed()).isEqualTo(1);
    }

    @Test
    void theSwapInOneStepRunsAFireTwice() {
        start(Step.LOCK);
        start(Step.CLUSTER);
        fire();

        assertThat(runs).containsExactly("1 CLUSTER", "1 LOCK");
    }

    @Test
    void stepTwoWithoutDropRepeatsAFireAfterARestartAndWarnsOfIt() {
        start(Step.BOTH);
        start(Step.LOCK);
        replicas.removeFirst().context().close();
        fire();
        setClock(45);
        start(Step.BOTH);
        awaitClusterScope();

        assertThat(runs).containsExactly("1 LOCK", "1 BOTH");
        assertThat(log.text())
                .contains("a late run can repeat a fire that a replica with only the lock has run: billing.");
    }

    @Test
    void aLockedTaskWithAStateDirectoryIsWarnedOfUnlessItDropsLateFires(@TempDir Path directory) {
        start(Step.LOCK);
        start(Step.LOCK, "scheduling.state.directory=" + directory.resolve("a"), "misfire=drop");
        assertThat(log.text()).doesNotContain("@SchedulerLock");

        start(
                Step.LOCK,
                "scheduling.state.directory=" + directory.resolve("b"),
                "scheduling.defaults.misfire=fire-once");
        assertThat(log.text()).contains("have @SchedulerLock and a state directory");
        replicas.forEach(replica -> replica.context().close());
    }

    /** Lets the next fire come to cluster scope first. */
    private void fire() {
        hour++;
        setClock(0);
        awaitClusterScope();
        fireInNodeScope();
    }

    private void fireWithClusterScopeLate() {
        hour++;
        setClock(-2); // The replicas in node scope have clocks that are two minutes fast.
        fireInNodeScope();
        setClock(20);
        awaitClusterScope();
    }

    private void fireInNodeScope() {
        Instant due = START.plus(Duration.ofHours(hour));
        replicas.stream().map(Replica::time).filter(Objects::nonNull).forEach(time -> time.advanceTo(due));
    }

    private void awaitClusterScope() {
        if (replicas.stream().anyMatch(replica -> replica.time() == null)) {
            until(() -> {
                TaskSnapshot row = stored();
                return row.fires().waiting() == 0
                        && row.running() == null
                        && row.nextFire().equals(START.plus(Duration.ofHours(hour + 1)))
                        && !jdbc.queryForObject("select picked from punctual_schedules", Boolean.class);
            });
        }
    }

    private TaskSnapshot stored() {
        return TestCluster.stored(jdbc, "billing");
    }

    private void setClock(int minute) {
        ahead = Duration.between(
                Instant.now(),
                START.plus(Duration.ofHours(hour).plusMinutes(minute).plusSeconds(1)));
    }

    private void replaceOldest(Step step, String... settings) {
        start(step, settings);
        replicas.removeFirst().context().close();
    }

    private void start(Step step, String... settings) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of(
                        "spring.application.name=shop",
                        "scheduling.tasks.billing.scope=" + (step == Step.LOCK ? "node" : "cluster"))
                .and(Stream.of(settings)
                        .map(setting ->
                                setting.startsWith("scheduling.") ? setting : "scheduling.tasks.billing." + setting))
                .applyTo(context);
        context.registerBean(DataSource.class, () -> database);
        context.registerBean(ClusterTimings.class, () -> TestCluster.QUICK);
        Runnable body =
                () -> runs.add(Duration.between(START, CurrentFire.get().due()).toHours() + " " + step);
        if (step == Step.CLUSTER) {
            context.registerBean(UnlockedBilling.class, () -> new UnlockedBilling(body));
        } else {
            context.registerBean(LockedBilling.class, () -> new LockedBilling(body));
            context.registerBean(
                    LockProvider.class,
                    () -> new JdbcTemplateLockProvider(JdbcTemplateLockProvider.Configuration.builder()
                            .withJdbcTemplate(jdbc)
                            .usingDbTime()
                            .build()));
            context.register(Locks.class);
        }
        VirtualTime time =
                step == Step.LOCK ? VirtualTime.startingAt(databaseTime().toInstant(), ZoneOffset.UTC) : null;
        if (time != null) {
            context.registerBean(Timebase.class, () -> VirtualTimebase.behind(time.clock()));
        }
        context.register(Application.class);
        context.refresh();
        replicas.addLast(new Replica(context, time));
    }

    @ImportAutoConfiguration(PunctualAutoConfiguration.class)
    static class Application {}

    @EnableSchedulerLock(defaultLockAtMostFor = "50m")
    static class Locks {}

    static class LockedBilling {
        private final Runnable body;

        LockedBilling(Runnable body) {
            this.body = body;
        }

        @TaskName("billing")
        @Scheduled(cron = "0 0 * * * *", zone = "UTC")
        @SchedulerLock(name = "billing", lockAtLeastFor = "30m")
        public void bill() {
            body.run();
        }
    }

    record UnlockedBilling(Runnable body) {
        @TaskName("billing")
        @Scheduled(cron = "0 0 * * * *", zone = "UTC")
        void bill() {
            body.run();
        }
    }
}
