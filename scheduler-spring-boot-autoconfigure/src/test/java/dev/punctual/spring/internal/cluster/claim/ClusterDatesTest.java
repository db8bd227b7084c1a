package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.spring.KeySchedule;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.TaskStatus.State;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Scheduled;

/** Dates in the rows of an embedded database. */
class ClusterDatesTest {

    private final List<Instant> runs = new CopyOnWriteArrayList<>();
    private final String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";

    class Jobs {

        @TaskName("pay")
        @Scheduled(cron = "0 0 18 L * *", zone = "UTC")
        @TaskOptions(
                starts = "2099-01-01",
                ends = "2099-05-31",
                every = "2",
                skipWhen = "weekends",
                skipTo = "previous-day")
        void pay() {}

        @TaskName("over")
        @Scheduled(cron = "* * * * * *", zone = "UTC")
        @TaskOptions(ends = "2020-01-01")
        void over() {
            runs.add(CurrentFire.get().due());
        }

        @KeyedTask("invoice")
        @TaskOptions(ends = "2099-05-31", skipWhen = "weekends")
        void invoice(String key) {}
    }

    @Test
    void anotherReplicaFindsTheSameFiresInTheRowsOfATaskAndAKey() {
        KeySchedule monthEnds = KeySchedule.cron("0 0 18 L * *", ZoneOffset.UTC)
                .starts("2099-01-01")
                .every(2)
                .skipTo(KeySchedule.SkipTo.PREVIOUS_DAY);
        replica().run(first -> first.getBean(KeyedSchedules.class).put("invoice", "a", monthEnds));

        replica()
                .run(second -> assertThat(List.of("pay", "invoice.a"))
                        .allSatisfy(task -> assertThat(second.getBean(TaskControl.class)
                                        .status(task)
                                        .nextFires())
                                .map(Instant::toString)
                                .containsExactly(
                                        "2099-01-30T18:00:00Z", "2099-03-31T18:00:00Z", "2099-05-29T18:00:00Z")));
    }

    @Test
    void aTaskThatHasEndedRunsAgainUnderALaterEndAndThenFinishes() {
        replica().run(context -> {
            TaskControl tasks = context.getBean(TaskControl.class);
            eventually(() -> assertThat(tasks.status("over").state()).isEqualTo(State.FINISHED));

            KeySchedule everySecond = KeySchedule.cron("* * * * * *", ZoneOffset.UTC);
            tasks.reschedule(
                    "over", everySecond.starts("2020-01-01").ends("none").every(2));
            eventually(() -> assertThat(runs).isNotEmpty());
            tasks.reset("over");

            eventually(() -> assertThat(tasks.status("over").state()).isEqualTo(State.FINISHED));
            assertThat(runs).allMatch(due -> due.getEpochSecond() % 2 == 0);
        });
    }

    private ApplicationContextRunner replica() {
        Predicate<Instant> weekends =
                fire -> fire.atZone(ZoneOffset.UTC).getDayOfWeek().compareTo(DayOfWeek.SATURDAY) >= 0;
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withPropertyValues("spring.application.name=shop", "scheduling.defaults.scope=cluster")
                .withBean(DataSource.class, () -> new DriverManagerDataSource(url))
                .withBean(ClusterTimings.class, () -> TestCluster.QUICK)
                .withBean("weekends", Predicate.class, () -> weekends)
                .withBean(Jobs.class, Jobs::new);
    }
}
