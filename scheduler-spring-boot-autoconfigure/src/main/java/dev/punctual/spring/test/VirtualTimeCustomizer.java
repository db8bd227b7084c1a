package dev.punctual.spring.test;

import dev.punctual.VirtualTime;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.internal.registration.ClusterScope;
import dev.punctual.spring.internal.registration.EngineRenewal;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.MergedContextConfiguration;

/** Puts a context on virtual time. Tests with the same start and zone can share a cached context. */
record VirtualTimeCustomizer(Instant start, ZoneId zone) implements ContextCustomizer {

    @Override
    public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
        VirtualTime time = VirtualTime.startingAt(start, zone);
        VirtualTimebase timebase = VirtualTimebase.behind(time.clock());
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        beans.registerSingleton("punctualVirtualTime", time);
        beans.registerSingleton(VirtualTimeListener.TIMEBASE, timebase);
        beans.registerSingleton(VirtualTimeListener.RENEWAL, new EngineRenewal());

        context.addBeanFactoryPostProcessor(defined -> {
            supplyClock(defined, time.clock());
            runClusterTasksHere(defined);
        });
    }

    /** A bean declared as a subclass of {@link Clock} is left alone: whoever injects it wants that class. */
    private static void supplyClock(ConfigurableListableBeanFactory beans, Clock clock) {
        String[] all = beans.getBeanNamesForType(Clock.class, true, false);
        if (all.length == 0) {
            beans.registerSingleton("punctualVirtualClock", clock);
        }
        List<String> replaced = Arrays.stream(all)
                .filter(name -> Clock.class.equals(beans.getType(name, false)))
                .toList();
        beans.addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                return replaced.contains(name) ? clock : bean;
            }
        });
    }

    /** A database's clock cannot be advanced, so the test is the only replica and needs no database. */
    private static void runClusterTasksHere(ConfigurableListableBeanFactory beans) {
        RootBeanDefinition onlyReplica =
                new RootBeanDefinition(ClusterScope.class, () -> (spec, engine, fromMethod) -> engine.schedule(spec));
        onlyReplica.setPrimary(true);
        ((BeanDefinitionRegistry) beans).registerBeanDefinition("punctualOnlyReplica", onlyReplica);
    }
}
