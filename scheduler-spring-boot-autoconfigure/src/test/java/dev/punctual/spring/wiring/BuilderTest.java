package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.customizing;
import static dev.punctual.spring.wiring.Contexts.engine;
import static dev.punctual.spring.wiring.Contexts.punctual;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Contexts.snapshot;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.punctual.CurrentFire;
import dev.punctual.internal.engine.EngineSettings;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.PunctualTaskSchedulerBuilder;
import dev.punctual.spring.PunctualTaskSchedulerCustomizer;
import dev.punctual.spring.TaskControl;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.aot.generate.ClassNameGenerator;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.GeneratedFiles;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.javapoet.ClassName;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** From properties, through the builder and customizers, to threads. */
@ExtendWith(OutputCaptureExtension.class)
class BuilderTest {

    private static List<Thread> threadsOf(String prefix) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith(prefix))
                .toList();
    }

    private static Thread threadOf(PunctualTaskSchedulerBuilder builder) throws Exception {
        PunctualTaskScheduler scheduler = builder.build();
        try {
            return Blocker.runningOn(scheduler).awaitStart();
        } finally {
            scheduler.destroy();
        }
    }

    @Test
    void ourPropertiesReachTheEngineAndWinOverTheirTwins() {
        punctual()
                .withPropertyValues(
                        "spring.task.scheduling.pool.size=5",
                        "spring.task.scheduling.thread-name-prefix=twin-",
                        "scheduling.thread-name-prefix=ours-",
                        "scheduling.pool.size=2",
                        "scheduling.pool.max-size=4",
                        "scheduling.pool.grow-after=7ms",
                        "scheduling.pool.keep-alive=8s",
                        "scheduling.starvation-warning=9s",
                        "scheduling.clock-check-interval=0")
                .withBean(Runs.AtOnce.class)
                .run(context -> {
                    EngineSettings settings = engine(context).settings();
                    assertThat(settings.pool())
                            .extracting(
                                    PoolSettings::size,
                                    PoolSettings::maxSize,
                                    PoolSettings::growAfter,
                                    PoolSettings::keepAlive)
                            .containsExactly(2, 4, Duration.ofMillis(7), Duration.ofSeconds(8));
                    assertThat(settings.starvationWarning()).hasSeconds(9);
                    assertThat(settings.clockCheckInterval()).isZero();
                    assertThat(context.getBean(Runs.class).await().getName()).startsWith("ours-");
                });
    }

    @Test
    void ourCustomizersHaveTheLastWordAndALoweredSizeDoesNotGrowBack() {
        punctual()
                .withPropertyValues("scheduling.pool.size=8")
                .with(customizing(stock -> stock.setPoolSize(5)))
                .withBean(PunctualTaskSchedulerCustomizer.class, () -> scheduler -> scheduler.setPoolSize(3))
                .run(context -> assertThat(engine(context).settings().pool())
                        .extracting(PoolSettings::size, PoolSettings::maxSize)
                        .containsExactly(3, 3));
    }

    @Test
    void anErrorHandlerCanSteerTasksThroughTaskControl() {
        punctual().withUserConfiguration(PausesOnFailure.class).run(context -> {
            context.getBean(PunctualTaskScheduler.class)
                    .named("flaky")
                    .scheduleAtFixedRate(Runs.throwing(new IllegalStateException()), HOUR);
            eventually(() -> assertThat(snapshot(context, "flaky").state()).isEqualTo(State.PAUSED));
        });
    }

    @Test
    void aStockSetterThatCannotBeHonouredGetsAWarning(CapturedOutput output) {
        punctual()
                .with(customizing(stock -> {
                    stock.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
                    stock.setRemoveOnCancelPolicy(true);
                    stock.initialize();
                }))
                .run(context -> assertThat(output)
                        .contains("calls setRejectedExecutionHandler", "calls initialize()")
                        .doesNotContain("setRemoveOnCancelPolicy"));
    }

    @Test
    void stockCustomizersApplyWithoutBootsSchedulingAutoConfiguration() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .with(customizing(stock -> stock.setPoolSize(5)))
                .run(context ->
                        assertThat(engine(context).settings().pool().size()).isEqualTo(5));
    }

    @Test
    void aBuilderIsImmutableAndAppliesCustomizersLast() throws Exception {
        PunctualTaskSchedulerBuilder plain = new PunctualTaskSchedulerBuilder().threadNamePrefix("plain-");
        PunctualTaskSchedulerBuilder first = plain.customizers(scheduler -> scheduler.setThreadNamePrefix("first-"));

        assertThat(threadOf(first.threadNamePrefix("late-")).getName()).isEqualTo("first-1");
        assertThat(threadOf(first.additionalCustomizers(scheduler -> scheduler.setThreadNamePrefix("added-")))
                        .getName())
                .isEqualTo("added-1");
        assertThat(threadOf(first.customizers(List.of())).getName()).isEqualTo("plain-1");
        assertThat(threadOf(plain).getName()).isEqualTo("plain-1");
    }

    @Test
    void aBuilderTakesAClockAThreadFactoryAndAPhase() throws Exception {
        Clock clock = Clock.system(ZoneId.of("Asia/Tokyo"));
        PunctualTaskSchedulerBuilder builder = new PunctualTaskSchedulerBuilder()
                .clock(clock)
                .phase(7)
                .threadFactory(new CustomizableThreadFactory("made-"));
        assertThat(builder.build().getClock()).isEqualTo(clock);
        assertThat(builder.build().getPhase()).isEqualTo(7);
        assertThat(threadOf(builder).getName()).isEqualTo("made-1");
    }

    @Test
    void aValueOutOfRangeIsRefusedWithItsName() {
        PunctualTaskSchedulerBuilder builder = new PunctualTaskSchedulerBuilder();
        Map.of(
                        builder.poolSize(0), "pool size must be 1 to 10,000, but is 0",
                        builder.maxPoolSize(10_001), "maximum pool size",
                        builder.growAfter(Duration.ofSeconds(-1)), "grow-after",
                        builder.keepAlive(Duration.ofSeconds(-1)), "keep-alive",
                        builder.awaitTerminationPeriod(Duration.ofSeconds(-1)), "await-termination")
                .forEach((bad, words) -> assertThatIllegalArgumentException()
                        .isThrownBy(bad::build)
                        .withMessageContaining(words));
    }

    @Test
    void threadsCannotBeChangedOnceTheSchedulerIsInUse() {
        punctual()
                .withBean(Runs.AtOnce.class)
                .run(context -> assertThatIllegalStateException()
                        .isThrownBy(() ->
                                context.getBean(PunctualTaskScheduler.class).setPoolSize(2))
                        .withMessageContaining("PunctualTaskSchedulerCustomizer"));
    }

    @Test
    void threadsGetTheContextsClassLoaderWhoeverStartsThem() {
        ClassLoader loader = new URLClassLoader(new URL[0], getClass().getClassLoader());
        punctual().withClassLoader(loader).run(context -> {
            Runs runs = new Runs();
            TaskScheduler scheduler = scheduler(context);
            Thread stranger = new Thread(() -> scheduler.schedule(runs, Instant.EPOCH));
            stranger.setContextClassLoader(ClassLoader.getPlatformClassLoader());
            stranger.start();
            assertThat(runs.await().getContextClassLoader()).isSameAs(loader);
        });
    }

    @Test
    void aDedicatedThreadIsNamedAfterItsTaskAndNoThreadOutlivesTheContext() {
        punctual()
                .withPropertyValues(
                        "scheduling.thread-name-prefix=brief-",
                        "scheduling.defaults.timeout=1h",
                        "scheduling.tasks.own.tick.dedicated-thread=true")
                .withBean("own", Runs.AtOnce.class)
                .withBean("pooled", Runs.AtOnce.class)
                .run(context -> {
                    context.getBean("own", Runs.class).await();
                    context.getBean("pooled", Runs.class).await();
                    assertThat(threadsOf("brief-"))
                            .map(Thread::getName)
                            .containsExactlyInAnyOrder("brief-1", "brief-own.tick", "brief-watchdog");
                });
        eventually(() -> assertThat(threadsOf("brief-")).isEmpty());
    }

    @Test
    @EnabledForJreRange(max = JRE.JAVA_20)
    void virtualThreadsAreRefusedInCodeBeforeJava21() {
        assertThatIllegalArgumentException()
                .isThrownBy(new PunctualTaskSchedulerBuilder().virtualThreads(true)::build)
                .withMessageContaining("Java 21");
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadsAreUnboundedAndTheWatchdogKeepsTheProcessAlive() {
        punctual()
                .withPropertyValues("scheduling.pool.virtual-threads=true", "scheduling.thread-name-prefix=light-")
                .run(context -> {
                    List<Blocker> blockers = new ArrayList<>();
                    while (blockers.size() < 50) {
                        blockers.add(Blocker.runningOn(scheduler(context)));
                    }
                    assertThat(blockers.get(0).awaitStart().getClass().getSimpleName())
                            .isEqualTo("VirtualThread");
                    assertThat(threadsOf("light-")).singleElement().matches(watchdog -> !watchdog.isDaemon());
                    blockers.forEach(Blocker::release);
                });
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void ourSwitchKeepsPlatformThreadsInAnApplicationOfVirtualOnes() {
        punctual()
                .withPropertyValues(
                        "spring.threads.virtual.enabled=true",
                        "spring.task.scheduling.simple.concurrency-limit=9",
                        "scheduling.pool.virtual-threads=false")
                .run(context -> assertThat(engine(context).settings().pool())
                        .extracting(PoolSettings::threadPerRun, PoolSettings::size)
                        .containsExactly(false, 1));
    }

    @Test
    void aheadOfTimeProcessingKeepsOurProcessorAndRegistersTheHints() throws IOException {
        InMemoryGeneratedFiles files = new InMemoryGeneratedFiles();
        var generation = new DefaultGenerationContext(new ClassNameGenerator(ClassName.get(getClass())), files);
        try (var context = new AnnotationConfigApplicationContext()) {
            context.register(Contexts.AutoConfigured.class);
            new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
        }
        generation.writeGeneratedContent();
        assertThat(files.getGeneratedFiles(GeneratedFiles.Kind.SOURCE).keySet())
                .anyMatch(path -> path.endsWith("NamingProcessor__BeanDefinitions.java"));
        assertThat(RuntimeHintsPredicates.proxies().forInterfaces(Scheduled.class))
                .accepts(generation.getRuntimeHints());
    }

    static class PausesOnFailure {
        @Bean
        PunctualTaskSchedulerCustomizer pausing(TaskControl control) {
            return scheduler -> scheduler.setErrorHandler(
                    failure -> control.pause(CurrentFire.get().taskName()));
        }
    }
}
