package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.profiled.ProfiledApplication;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Profile;
import org.springframework.core.task.TaskExecutor;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;

/** Whole contexts, in each of which the same beans win and the same methods run as on stock Spring. */
@ExtendWith(OutputCaptureExtension.class)
class ContextsContractTest {

    private static final String STAYS_OFF = "@Scheduled methods stay off";

    private static String threadOfJob(ApplicationContext context) throws InterruptedException {
        return context.getBean(Runs.class).await().getName();
    }

    private static ApplicationContextRunner async(Contexts kind) {
        return kind.runner().withUserConfiguration(AsyncJob.Enabled.class).withBean(AsyncJob.class);
    }

    private static ConfigurableApplicationContext start(Contexts kind, Class<?> application, String... properties) {
        return new SpringApplicationBuilder(
                        application, kind == Contexts.STOCK ? Stock.class : Contexts.AutoConfigured.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .properties(properties)
                .run();
    }

    private static int scheduledTasks(ApplicationContext context) {
        return context.getBeanProvider(ScheduledTaskHolder.class).stream()
                .mapToInt(holder -> holder.getScheduledTasks().size())
                .sum();
    }

    @BothSchedulers
    void aLibrarysSchedulerWinsWhereverItsAutoConfigurationSorts(Contexts kind) {
        for (Class<?> library : List.of(NamesItsScheduler.class, BacksOff.class)) {
            kind.runner()
                    .withConfiguration(AutoConfigurations.of(library))
                    .withBean(Runs.AtOnce.class)
                    .run(context -> {
                        assertThat(context).hasSingleBean(TaskScheduler.class);
                        assertThat(threadOfJob(context)).isEqualTo("library-1");
                    });
        }
    }

    @BothSchedulers
    void aLibraryAfterBootsSchedulerBacksOffForIt(Contexts kind) {
        kind.runner()
                .withConfiguration(AutoConfigurations.of(BacksOffLate.class))
                .withBean(Runs.AtOnce.class)
                .run(context -> assertThat(threadOfJob(context)).isEqualTo("scheduling-1"));
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                NamesItsScheduler.class,
                BacksOff.class,
                BacksOffLate.class,
                BacksOffByNameLate.class,
                KeepsOneForItselfLate.class
            })
    void withoutEnableSchedulingTasksGetTheSchedulerThatTheyGetWithIt(Class<?> library) {
        Function<ApplicationContextRunner, ApplicationContextRunner> withLibrary = runner ->
                runner.withConfiguration(AutoConfigurations.of(library)).withBean(Runs.AtOnce.class);
        Contexts.STOCK.runner().with(withLibrary).run(stock -> {
            String onStock = threadOfJob(stock);
            for (var runner : List.of(Contexts.PUNCTUAL.runner(), Contexts.punctual())) {
                runner.with(withLibrary).run(context -> {
                    assertThat(threadOfJob(context)).isEqualTo(onStock);
                    assertThat(context.getBeanNamesForType(TaskScheduler.class))
                            .containsExactly(stock.getBeanNamesForType(TaskScheduler.class));
                });
            }
        });
    }

    @BothSchedulers
    void withoutEnableSchedulingAsyncKeepsTheApplicationsOnlyTaskExecutor(Contexts kind) {
        kind.withoutEnableScheduling()
                .withUserConfiguration(AsyncJob.Enabled.class)
                .withBean(OnAnyExecutor.class)
                .withBean("mail", ThreadPoolTaskExecutor.class)
                .run(context -> assertThat(
                                result(context.getBean(OnAnyExecutor.class).thread()))
                        .isEqualTo("mail-1"));
    }

    @Test
    void aLateLibrarysEnableSchedulingIsNotCalledMissing(CapturedOutput output) {
        Contexts.punctual()
                .withConfiguration(AutoConfigurations.of(EnablesLate.class))
                .withBean(Runs.AtOnce.class)
                .run(context -> {
                    assertThat(threadOfJob(context)).isEqualTo("scheduling-1");
                    assertThat(output).doesNotContain("no @EnableScheduling");
                });
    }

    @BothSchedulers
    void asyncPassesOverTheApplicationsOnlyTaskExecutor(Contexts kind) {
        async(kind)
                .withBean("mail", ThreadPoolTaskExecutor.class)
                .run(context -> assertThat(threadOfJob(context)).startsWith("SimpleAsyncTaskExecutor-"));
    }

    @BothSchedulers
    void asyncTakesTheExecutorThatIsNamedForItOrPrimary(Contexts kind) {
        async(kind)
                .withBean("taskExecutor", ThreadPoolTaskExecutor.class)
                .run(context -> assertThat(threadOfJob(context)).startsWith("taskExecutor-"));
        async(kind)
                .withBean(
                        "mail",
                        ThreadPoolTaskExecutor.class,
                        ThreadPoolTaskExecutor::new,
                        bean -> bean.setPrimary(true))
                .run(context -> assertThat(threadOfJob(context)).startsWith("mail-"));
    }

    @BothSchedulers
    void asyncRunsOnTheSchedulerWhereTheApplicationHasOnlyAPlainExecutor(Contexts kind) {
        async(kind)
                .withBean("plain", Executor.class, () -> Runnable::run)
                .run(context -> assertThat(threadOfJob(context)).isEqualTo("scheduling-1"));
    }

    @BothSchedulers
    void asyncCanNameTheScheduler(Contexts kind) {
        kind.runner()
                .withUserConfiguration(AsyncJob.Enabled.class)
                .withBean(OnTheScheduler.class)
                .run(context -> assertThat(
                                result(context.getBean(OnTheScheduler.class).thread()))
                        .isEqualTo("scheduling-1"));
    }

    @Test
    void bootsExecutorCanStillBeInjectedByType() {
        Contexts.PUNCTUAL
                .runner()
                .withBean(InjectsAnExecutor.class)
                .run(context -> assertThat(
                                context.getBean(InjectsAnExecutor.class).executor())
                        .isSameAs(context.getBean("applicationTaskExecutor")));
    }

    @BothSchedulers
    void methodsStayOffWithTheirProfileAndRunWithIt(Contexts kind, CapturedOutput output) {
        try (var context = start(kind, ProfiledApplication.class, "scheduling.tasks.job.tick.timeout=1h")) {
            assertThat(scheduledTasks(context)).isZero();
        }
        try (var context = start(kind, ProfiledApplication.class, "spring.profiles.active=worker")) {
            assertThat(scheduledTasks(context)).isOne();
        }
        assertThat(output).doesNotContain("WARN", "no @EnableScheduling");
        if (kind == Contexts.PUNCTUAL) {
            assertThat(output).containsOnlyOnce(STAYS_OFF).contains("com.example.profiled.Workers");
        }
    }

    @BothSchedulers
    void methodsStayOffWhereverTheInactiveClassIsFound(Contexts kind) {
        for (Class<?> source : List.of(Nests.class, Imports.class, ByProperty.class)) {
            kind.withoutEnableScheduling()
                    .withUserConfiguration(source)
                    .withBean(Runs.AtOnce.class)
                    .run(context ->
                            assertThat(scheduledTasks(context)).as("%s", source).isZero());
        }
    }

    @Test
    void anExplicitSettingStartsMethodsWhoseProfileIsOff(CapturedOutput output) {
        try (var context = start(Contexts.PUNCTUAL, ProfiledApplication.class, "scheduling.enabled=true")) {
            assertThat(Contexts.names(context)).containsExactly("job.tick");
            assertThat(output).doesNotContain(STAYS_OFF);
        }
    }

    @Test
    void aLibrarysInactiveEnableSchedulingKeepsNothingOff() {
        Contexts.punctual()
                .withConfiguration(AutoConfigurations.of(InactiveAutoConfiguration.class))
                .withBean(Runs.AtOnce.class)
                .run(context -> assertThat(threadOfJob(context)).isEqualTo("scheduling-1"));
    }

    @Test
    void lazyInitialisationLeavesTheMethodsThatWeSwitchedOnAlone() throws InterruptedException {
        try (var context = start(Contexts.PUNCTUAL, Runs.AtOnce.class, "spring.main.lazy-initialization=true")) {
            assertThat(scheduledTasks(context)).isOne();
            assertThat(threadOfJob(context)).isEqualTo("scheduling-1");
        }
    }

    @BothSchedulers
    void aCustomizerWinsEvenWithTheValueThatBootsPropertyHas(Contexts kind) {
        kind.runner()
                .withPropertyValues("scheduling.pool.size=4", "scheduling.thread-name-prefix=ours-")
                .with(Contexts.customizing(stock -> {
                    stock.setPoolSize(1);
                    stock.setThreadNamePrefix("scheduling-");
                }))
                .withBean(Runs.AtOnce.class)
                .run(context -> {
                    assertThat(threadOfJob(context)).isEqualTo("scheduling-1");
                    assertThat(
                                    scheduler(context) instanceof ThreadPoolTaskScheduler stock
                                            ? stock.getScheduledThreadPoolExecutor()
                                                    .getCorePoolSize()
                                            : Contexts.engine(context)
                                                    .settings()
                                                    .pool()
                                                    .maxSize())
                            .isOne();
                });
    }

    static ThreadPoolTaskScheduler librarysScheduler() {
        return new ThreadPoolTaskSchedulerBuilder().threadNamePrefix("library-").build();
    }

    /** The package of these sorts after that of our auto-configuration, and before Boot's. */
    @AutoConfiguration
    static class NamesItsScheduler {
        @Bean
        TaskScheduler taskScheduler() {
            return librarysScheduler();
        }
    }

    @AutoConfiguration
    static class BacksOff {
        @Bean
        @ConditionalOnMissingBean
        TaskScheduler library() {
            return librarysScheduler();
        }
    }

    @AutoConfiguration(after = TaskSchedulingAutoConfiguration.class)
    static class BacksOffLate extends BacksOff {}

    @AutoConfiguration(after = TaskSchedulingAutoConfiguration.class)
    @ConditionalOnMissingBean(name = "taskScheduler")
    static class BacksOffByNameLate extends NamesItsScheduler {}

    @AutoConfiguration(after = TaskSchedulingAutoConfiguration.class)
    static class KeepsOneForItselfLate {
        @Bean
        TaskScheduler watchScheduler() {
            return librarysScheduler();
        }
    }

    @AutoConfiguration(after = TaskSchedulingAutoConfiguration.class)
    @EnableScheduling
    static class EnablesLate {}

    @AutoConfiguration
    @ConditionalOnProperty("library.enabled")
    @EnableScheduling
    static class InactiveAutoConfiguration {}

    @ImportAutoConfiguration(TaskSchedulingAutoConfiguration.class)
    static class Stock {}

    @Configuration
    static class Nests {
        @Configuration
        @Profile("worker")
        @EnableScheduling
        static class Worker {}
    }

    @Import(ImportsIfWorker.class)
    static class Imports {}

    @Profile("worker")
    @Import(Contexts.Enabled.class)
    static class ImportsIfWorker {}

    @ConditionalOnProperty("jobs.enabled")
    @EnableScheduling
    static class ByProperty {}

    static class OnTheScheduler {
        @Async("taskScheduler")
        public Future<String> thread() {
            return CompletableFuture.completedFuture(Thread.currentThread().getName());
        }
    }

    static class OnAnyExecutor {
        @Async
        public Future<String> thread() {
            return CompletableFuture.completedFuture(Thread.currentThread().getName());
        }
    }

    record InjectsAnExecutor(TaskExecutor executor) {}
}
