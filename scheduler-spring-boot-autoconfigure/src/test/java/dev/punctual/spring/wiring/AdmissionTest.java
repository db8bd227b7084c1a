package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.customizing;
import static dev.punctual.spring.wiring.Contexts.names;
import static dev.punctual.spring.wiring.Contexts.punctual;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Contexts.snapshot;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.registration.ClusterScope;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.support.CronTrigger;
import reactor.core.publisher.Mono;

/** How settings meet the tasks that Spring registers. */
@ExtendWith(OutputCaptureExtension.class)
class AdmissionTest {

    private static final String CLUSTER_BY_DEFAULT = "scheduling.defaults.scope=cluster";

    private final List<TaskSpec> inCluster = new CopyOnWriteArrayList<>();
    private final VirtualTime time =
            VirtualTime.startingAt(Instant.parse("2030-01-01T00:00:00Z"), ZoneId.of("Asia/Tokyo"));

    private ApplicationContextRunner inVirtualTime() {
        return punctual().withBean(Timebase.class, () -> VirtualTimebase.behind(time.clock()));
    }

    private ApplicationContextRunner withCluster() {
        ClusterScope recording = (spec, engine, fromMethod) -> {
            inCluster.add(spec);
            return mock(ScheduledFuture.class);
        };
        return punctual().withBean("recording", ClusterScope.class, () -> recording, bean -> bean.setPrimary(true));
    }

    private static void assertRefused(ApplicationContextRunner runner, String... words) {
        runner.run(context -> assertThat(context)
                .getFailure()
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContainingAll(words));
    }

    @Test
    void initialDelaysAreCountedOnTheSchedulersClock() {
        Runs configured = new Runs();
        inVirtualTime()
                .withBean(Delayed.class)
                .withBean(SchedulingConfigurer.class, () -> registrar -> {
                    registrar.addOneTimeTask(configured, HOUR);
                    registrar.addFixedRateTask(new FixedRateTask(configured, HOUR, HOUR));
                })
                .run(context -> {
                    Runs annotated = context.getBean(Runs.class);
                    time.advance(HOUR.minusNanos(1));
                    assertThat(annotated.count() + configured.count()).isZero();
                    time.advance(Duration.ofNanos(1));
                    assertThat(annotated.count()).isEqualTo(3);
                    assertThat(configured.count()).isEqualTo(2);
                });
    }

    @Test
    void aDefaultInitialDelayAppliesOnlyWhereTheAnnotationGivesNone() {
        inVirtualTime()
                .withPropertyValues("scheduling.defaults.initial-delay=2h")
                .withBean("own", Delayed.class)
                .withBean("none", Runs.AtOnce.class)
                .run(context -> {
                    Instant now = time.clock().instant();
                    assertThat(snapshot(context, "own.tick").nextFire()).isEqualTo(now.plus(HOUR));
                    assertThat(snapshot(context, "none.tick").nextFire()).isEqualTo(now.plus(HOUR.multipliedBy(2)));
                });
    }

    @Test
    void aCronWithNoZoneFollowsTheSchedulersClock() {
        inVirtualTime()
                .withPropertyValues("dormant.cron=0 0 10 * * *")
                .withBean("job", Dormant.class)
                .run(context ->
                        assertThat(snapshot(context, "job.tick").nextFire()).isEqualTo("2030-01-01T01:00:00Z"));
    }

    @Test
    void aDormantMethodIsListedAsDisabledAndSettingsReviveIt() {
        inVirtualTime()
                .withBean("asleep", Dormant.class)
                .withBean("revived", Dormant.class)
                .withPropertyValues("scheduling.tasks.revived.tick.fixed-rate=1h")
                .run(context -> {
                    time.advance(Duration.ofDays(400));
                    assertThat(snapshot(context, "asleep.tick").state()).isEqualTo(State.DISABLED);
                    assertThat(context.getBean("asleep", Runs.class).count()).isZero();
                    assertThat(context.getBean("revived", Runs.class).count()).isEqualTo(400 * 24 + 1);
                });
    }

    @Test
    void theErrorHandlerHearsOnlyOfTheLastAttemptAndTheRunCountsAsFailed() {
        List<Throwable> handled = new CopyOnWriteArrayList<>();
        inVirtualTime()
                .with(customizing(stock -> stock.setErrorHandler(handled::add)))
                .withBean(TaskDecorator.class, () -> task -> task::run)
                .withPropertyValues("scheduling.tasks.flaky.retry.max-attempts=3")
                .run(context -> {
                    context.getBean(PunctualTaskScheduler.class)
                            .named("flaky")
                            .scheduleAtFixedRate(
                                    () -> {
                                        throw new IllegalStateException(
                                                "attempt " + CurrentFire.get().attempt());
                                    },
                                    HOUR);
                    time.advance(Duration.ofMinutes(1));
                    assertThat(handled).map(Throwable::getMessage).containsExactly("attempt 3");
                    assertThat(snapshot(context, "flaky").recentRuns())
                            .map(TaskSnapshot.Run::outcome)
                            .containsExactly(Outcome.FAILURE);
                });
    }

    @Test
    void aSubclassOfCronTriggerIsACustomTrigger() {
        punctual().run(context -> {
            PunctualTaskScheduler scheduler = context.getBean(PunctualTaskScheduler.class);
            scheduler.named("plain").schedule(NOTHING, new CronTrigger("0 0 0 1 1 *"));
            scheduler.named("subclass").schedule(NOTHING, CronTrigger.forFixedExecution("0 0 0 1 1 *"));
            assertThat(snapshot(context, "plain").schedule()).isInstanceOf(Schedule.class);
            assertThat(snapshot(context, "subclass").schedule().trigger()).isNotNull();
        });
    }

    @Test
    void aBadCronNamesItsTask() {
        punctual()
                .withBean("job", Dormant.class)
                .withPropertyValues("dormant.cron=0 2 * * *")
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("job.tick", "0 0 2 * * *"));
    }

    @Test
    void anAsyncMethodThatCannotBeFollowedGetsAWarningAndNoClusterScope(CapturedOutput output) {
        AsyncJob frozen = (AsyncJob) frozen(new AsyncJob());
        punctual().withBean("job", AsyncJob.class, () -> frozen).run(context -> {
            assertThat(output).containsOnlyOnce("the outcome of each run is unknown: job.tick.");
            Waits.eventually(() -> assertThat(snapshot(context, "job.tick").recentRuns())
                    .extracting(TaskSnapshot.Run::outcome)
                    .containsExactly(TaskSnapshot.Outcome.UNKNOWN));
        });
        assertRefused(
                withCluster().withPropertyValues(CLUSTER_BY_DEFAULT).withBean("job", AsyncJob.class, () -> frozen),
                "'job.tick'",
                "Remove @Async",
                "job.tick.scope=node");
    }

    private static Object frozen(Object bean) {
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(true);
        proxy.addAdvisor(new AsyncAnnotationAdvisor());
        proxy.setFrozen(true);
        return proxy.getProxy();
    }

    @Test
    void everyTaskInClusterScopeGoesToTheClusterAndNoOtherDoes() {
        withCluster()
                .withBean("shared", Runs.AtOnce.class)
                .withBean("off", Runs.AtOnce.class)
                .withBean("dormant", Dormant.class)
                .withBean("local", Runs.AtOnce.class)
                .withPropertyValues(
                        CLUSTER_BY_DEFAULT,
                        "scheduling.tasks.local.tick.scope=node",
                        "scheduling.tasks.off.tick.enabled=false")
                .run(context -> {
                    context.getBean(PunctualTaskScheduler.class).named("code").scheduleAtFixedRate(NOTHING, HOUR);
                    scheduler(context).scheduleAtFixedRate(new Labelled("unnamed"), HOUR);
                    assertThat(names(context)).containsExactly("labelled", "local.tick");
                    assertThat(inCluster)
                            .map(TaskSpec::name)
                            .containsExactlyInAnyOrder("shared.tick", "off.tick", "dormant.tick", "code");
                });
    }

    @Test
    void aReplicaThatIsSwitchedOffLeavesItsClusterTasksToTheOthers() {
        withCluster()
                .withBean(Runs.AtOnce.class)
                .withPropertyValues(CLUSTER_BY_DEFAULT, "scheduling.enabled=false")
                .run(context -> {
                    assertThat(context).hasNotFailed();
                    assertThat(inCluster)
                            .extracting(spec -> spec.declaration().isLeftToOthers())
                            .containsExactly(true);
                });
    }

    @Test
    void methodsThatAreFollowedToTheirEndMayHaveClusterScope(CapturedOutput output) {
        withCluster()
                .withPropertyValues(CLUSTER_BY_DEFAULT, "scheduling.defaults.timeout=1h")
                .withUserConfiguration(AsyncJob.Enabled.class)
                .withBean(AsyncJob.class)
                .withBean(Reactive.class)
                .run(context -> {
                    assertThat(inCluster).hasSize(3);
                    assertThat(output).doesNotContain("sees only the call");
                });
    }

    @Test
    void clusterScopeIsRefusedForATaskThatBypassesUsBeforeItCanRun() {
        Runs.AtOnce job = new Runs.AtOnce();
        ApplicationContextRunner runner =
                withCluster().withPropertyValues(CLUSTER_BY_DEFAULT).withBean("job", Runs.AtOnce.class, () -> job);
        assertRefused(
                runner.withBean(ThreadPoolTaskScheduler.class), "'job.tick'", "scheduler of the application's own");
        assertRefused(runner.withBean(ChoosesScheduler.class), "'job.tick'", "SchedulingConfigurer");
        assertThat(job.count()).isZero();
    }

    @Test
    void clusterScopeIsRefusedBehindAnApplicationsOwnProcessor() {
        assertRefused(
                withCluster().withPropertyValues(CLUSTER_BY_DEFAULT).withBean("mine", NamingTest.OwnProcessor.class),
                "ScheduledAnnotationBeanPostProcessor of its own (bean 'mine')");
        assertRefused(
                withCluster().withBean(OncePerCluster.class).withBean("mine", NamingTest.OwnProcessor.class),
                "@TaskOptions");
    }

    @Test
    void unnamedConfigurerTasksUnderClusterDefaultsAreListedInAWarning(CapturedOutput output) {
        withCluster()
                .withPropertyValues(CLUSTER_BY_DEFAULT)
                .withBean(SchedulingConfigurer.class, () -> registrar -> {
                    registrar.addFixedRateTask(new Labelled("sweep"), HOUR);
                    registrar.addCronTask(new Labelled("audit"), "@daily");
                })
                .run(context -> {
                    assertThat(output).containsOnlyOnce("every replica: labelled.");
                    assertThat(inCluster).isEmpty();
                });
    }

    @Test
    void aConfigurersClusterTaskIsBeyondAPauseOfEverythingOnAWebReplicaToo() {
        withCluster()
                .withPropertyValues("scheduling.enabled=false", "scheduling.tasks.labelled.scope=cluster")
                .withBean(
                        SchedulingConfigurer.class,
                        () -> registrar -> registrar.addFixedRateTask(new Labelled("sweep"), HOUR))
                .run(context -> {
                    SharedPauses pauses =
                            SharedPauses.NONE.after(TaskAction.pause("ann", null, null), SharedPauses.ALL, 1);
                    assertThat(inCluster).singleElement().satisfies(spec -> {
                        assertThat(spec.declaration().isLeftToOthers()).isTrue();
                        assertThat(pauses.over(spec.declaration(), null, 2)).isNull();
                    });
                });
    }

    record Labelled(String label) implements Runnable {
        @Override
        public void run() {}
    }

    static class Delayed extends Runs {
        @Scheduled(initialDelayString = "1h", fixedRateString = "1d")
        @Scheduled(initialDelayString = "1h", fixedDelayString = "1d")
        @Scheduled(initialDelay = 1, timeUnit = TimeUnit.HOURS)
        void tick() {
            run();
        }
    }

    static class OncePerCluster {
        @Scheduled(cron = "@daily")
        @TaskOptions(scope = "Cluster")
        void tick() {}
    }

    static class Reactive {
        @Scheduled(fixedRateString = "1h")
        Mono<Void> atFixedRate() {
            return Mono.empty();
        }

        @Scheduled(fixedDelayString = "1h")
        Mono<Void> withFixedDelay() {
            return Mono.empty();
        }
    }
}
