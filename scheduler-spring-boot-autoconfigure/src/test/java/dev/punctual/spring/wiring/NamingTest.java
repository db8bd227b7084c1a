package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.names;
import static dev.punctual.spring.wiring.Contexts.punctual;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Contexts.snapshot;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.next;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.punctual.CurrentFire;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.config.InvalidSettingException;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.xml.XmlBeanDefinitionReader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import reactor.core.publisher.Mono;

class NamingTest {

    private static void assertNames(ApplicationContextRunner runner, String... names) {
        runner.run(context -> assertThat(names(context)).containsExactlyInAnyOrder(names));
    }

    @Test
    void twoBeansOfOneClassAndAnInheritedMethodAreNamedAfterTheirBeans() {
        assertNames(
                punctual()
                        .withBean("east", Runs.AtOnce.class)
                        .withBean("west", Runs.AtOnce.class)
                        .withBean("heir", Heir.class),
                "east.tick",
                "west.tick",
                "heir.tick");
    }

    @Test
    void furtherSchedulesAreNumberedInTheOrderWritten() {
        punctual()
                .withBean("job", Repeated.class)
                .run(context -> assertThat(names(context))
                        .map(name -> name + ": " + snapshot(context, name).schedule())
                        .containsExactly(
                                "job.tick: cron 0 0 2 * * * Asia/Tokyo",
                                "job.tick-2: none",
                                "job.tick-3: fixed-delay PT1H",
                                "mail: fixed-rate PT2H",
                                "mail-2: fixed-rate PT1H"));
    }

    @Test
    void aProxiedBeanKeepsItsName() {
        assertNames(
                punctual().withUserConfiguration(AsyncJob.Enabled.class).withBean("job", AsyncJob.class), "job.tick");
    }

    @Test
    void aScopedBeanIsNamedWithoutSpringsPrefixAndKeepsItsCountsWhenItIsMadeAgain() {
        punctual().withUserConfiguration(Scoped.class).run(context -> {
            context.getBean("job", Runs.class).await();
            context.getBean("job", Runs.class).await();
            assertThat(names(context)).containsExactly("job.tick");
            assertThat(snapshot(context, "job.tick").fires().started()).isEqualTo(2);
        });
    }

    @Test
    void aDerivedNameIsMendedAndStaysDistinct() {
        assertNames(
                punctual().withBean("a b", Runs.AtOnce.class).withBean("a\nb", Runs.AtOnce.class),
                "a-b.tick",
                "a-b.tick-2");
    }

    @Test
    void anObjectThatIsNoNamedBeanIsNamedAfterItsClass() {
        punctual().run(context -> {
            context.getAutowireCapableBeanFactory().createBean(Dormant.class);
            assertThat(names(context)).containsExactly("dormant.tick");
        });
    }

    @Test
    void aBeanThatIsMadeWhileAnothersMethodIsProcessedGetsItsOwnName() {
        assertNames(
                punctual()
                        .withBean("outer", MakesAnother.class)
                        .withBean("inner", Runs.AtOnce.class, Runs.AtOnce::new, bean -> bean.setLazyInit(true)),
                "outer.poll",
                "inner.tick");
    }

    @Test
    void aGivenNameThatTwoBeansShareStopsStartUp() {
        punctual()
                .withBean("east", Repeated.class)
                .withBean("west", Repeated.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .isInstanceOf(InvalidSettingException.class)
                        .hasMessageContainingAll("'mail'", "bean 'east'", "bean 'west'"));
    }

    @Test
    void aGivenNameThatIsNotValidStopsStartUp() {
        punctual()
                .withBean("job", BadName.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll(
                                "@TaskName(\"night shift\")", "method tick of bean 'job'", "1 to 200"));
    }

    @Test
    void codeCanGiveOnlyAValidName() {
        PunctualTaskScheduler scheduler = new PunctualTaskScheduler();
        for (String name : List.of("", "anonymous", "other", "a/b", "a\nb", "x".repeat(201))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> scheduler.named(name))
                    .withMessageContaining("cannot name a task")
                    .withMessageNotContaining("\n");
        }
        assertThat(scheduler.named("x".repeat(200)).getClock()).isEqualTo(scheduler.getClock());
    }

    @Test
    void aTaskNamedFromCodeKnowsItsNameAndTakesSettingsWhileOneTimeWorkTakesNone() {
        punctual()
                .withPropertyValues("scheduling.defaults.timeout=1h", "scheduling.tasks.sync.fixed-delay=2h")
                .run(context -> {
                    BlockingQueue<String> ran = new LinkedBlockingQueue<>();
                    Runnable task = () -> ran.add(CurrentFire.get().taskName());
                    context.getBean(PunctualTaskScheduler.class).named("sync").scheduleAtFixedRate(task, HOUR);
                    scheduler(context).schedule(task, Instant.now().plusMillis(1));

                    assertThat(List.of(next(ran), next(ran))).containsExactly("sync", "anonymous");
                    assertThat(snapshot(context, "sync").schedule()).hasToString("fixed-delay PT2H");
                    assertThat(snapshot(context, "sync").settings().timeout()).isEqualTo(HOUR);
                    assertThat(snapshot(context, "anonymous").settings()).isEqualTo(TaskSettings.DEFAULTS);
                });
    }

    @Test
    void anApplicationsOwnProcessorIsKeptAndItsMethodsAreNamedAfterTheirClass() {
        punctual()
                .withBean(ScheduledAnnotationBeanPostProcessor.class, OwnProcessor::new)
                .withBean("job", Runs.AtOnce.class)
                .withPropertyValues("scheduling.defaults.timeout=1h")
                .run(context -> {
                    assertThat(context)
                            .getBean(ScheduledAnnotationBeanPostProcessor.class)
                            .isInstanceOf(OwnProcessor.class);
                    assertThat(snapshot(context, "runs.AtOnce.tick").settings().timeout())
                            .isEqualTo(HOUR);
                });
    }

    @Test
    void schedulingThatIsSwitchedOnInXmlIsNamedToo() {
        String xml = """
                <beans xmlns="http://www.springframework.org/schema/beans"
                       xmlns:task="http://www.springframework.org/schema/task">
                  <task:annotation-driven/>
                </beans>""";
        assertNames(
                punctual().withBean("job", Runs.AtOnce.class).withInitializer(context -> {
                    XmlBeanDefinitionReader reader = new XmlBeanDefinitionReader((BeanDefinitionRegistry) context);
                    reader.setValidating(false);
                    reader.loadBeanDefinitions(new ByteArrayResource(xml.getBytes(StandardCharsets.UTF_8)));
                }),
                "job.tick");
    }

    @Test
    void aChildContextsTasksAreNamedOnTheParentsSchedulerWithTheChildsSettings() {
        punctual()
                .run(parent -> punctual()
                        .withParent(parent)
                        .withBean("job", Runs.AtOnce.class)
                        .withPropertyValues("scheduling.tasks.job.tick.timeout=1h")
                        .run(child -> assertThat(
                                        snapshot(parent, "job.tick").settings().timeout())
                                .isEqualTo(HOUR)));
    }

    @Test
    void namesSurviveAWrapperThatHidesTheSchedulerAndSwapsEachRunnable() {
        punctual()
                .withBean(SchedulerWrapper.class)
                .withBean("job", Runs.AtOnce.class)
                .withBean("dormant", Dormant.class)
                .run(context -> {
                    assertThat(scheduler(context)).isNotInstanceOf(PunctualTaskScheduler.class);
                    assertThat(names(context)).containsExactly("dormant.tick", "job.tick");
                    context.getBean("job", Runs.class).await();
                });
    }

    static class Heir extends Runs.AtOnce {}

    static class OwnProcessor extends ScheduledAnnotationBeanPostProcessor {}

    static class Repeated {
        @Scheduled(cron = "0 0 2 * * *", zone = "Asia/Tokyo")
        @Scheduled(cron = "-")
        @Scheduled(fixedDelayString = "1h")
        void tick() {}

        @TaskName("mail")
        @Scheduled(fixedRateString = "2h")
        @Scheduled(fixedRateString = "1h")
        void send() {}
    }

    static class BadName {
        @TaskName("night shift")
        @Scheduled(cron = "@daily")
        void tick() {}
    }

    static class Scoped {
        @Bean
        @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
        Runs.AtOnce job() {
            return new Runs.AtOnce();
        }
    }

    /** Spring calls a reactive method while it processes it. */
    record MakesAnother(ApplicationContext context) {
        @Scheduled(fixedRateString = "1h")
        Mono<Void> poll() {
            context.getBean("inner");
            return Mono.empty();
        }
    }

    static class SchedulerWrapper implements BeanPostProcessor {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (!(bean instanceof TaskScheduler)) {
                return bean;
            }
            return Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {TaskScheduler.class}, (proxy, method, arguments) -> {
                        if (arguments != null && arguments[0] instanceof Runnable task) {
                            arguments[0] = (Runnable) task::run;
                        }
                        return method.invoke(bean, arguments);
                    });
        }
    }
}
