package dev.punctual.spring.internal.config;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.spring.internal.spelling.Spelling;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.function.SingletonSupplier;

/** A calendar of the application's. One that throws skips nothing, and is logged at its 1st, 10th, 100th... failure. */
final class SkipWhenBean implements Predicate<Instant> {

    private static final ResolvableType TYPE = ResolvableType.forClassWithGenerics(Predicate.class, Instant.class);

    private final String name;

    /** Looked up at the first fire, since the calendar may be a bean that is still being made when its task is declared. */
    private final SingletonSupplier<Predicate<Instant>> calendar;

    private final AtomicLong failures = new AtomicLong();

    @SuppressWarnings("unchecked")
    private SkipWhenBean(String name, ListableBeanFactory beans) {
        this.name = name;
        this.calendar = SingletonSupplier.of(() -> beans.getBean(name, Predicate.class));
    }

    /** Returns the calendar that the value names, or refuses the value. */
    static SkipWhen named(Value value, ListableBeanFactory beans) {
        String typed = value.stripped();
        List<String> calendars = List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, TYPE));
        String name = beans.containsBean(typed)
                ? typed
                : Spelling.same(typed, calendars)
                        .orElseThrow(() -> value.refuse(
                                "There is no such bean.",
                                Spelling.nearest(typed, calendars)
                                        .map(nearest -> "The nearest Predicate<Instant> bean is '" + nearest + "'.")
                                        .orElse("Declare a bean of type Predicate<Instant> with that name.")));
        if (!takesInstants(name, beans)) {
            throw value.refuse(
                    "That bean is no Predicate<Instant>.", "Declare it as one: it is given the instant of each fire.");
        }
        return new SkipWhen(name, new SkipWhenBean(name, beans));
    }

    @Override
    public boolean test(Instant fire) {
        try {
            return calendar.obtain().test(fire);
        } catch (Throwable failure) {
            long count = failures.incrementAndGet();
            if (Long.toString(count).matches("10*")) {
                Log.error(
                        "The skip-when bean '" + name + "' threw for the fire at " + fire
                                + ", which is therefore not skipped." + " This is its failure number " + count
                                + "; the next to be logged is number " + count * 10 + ".",
                        failure);
            }
            return false;
        }
    }

    /** A lambda's class does not show its type argument, so only a bean that is declared with another one is refused. */
    private static boolean takesInstants(String name, ListableBeanFactory beans) {
        ResolvableType declared =
                beans instanceof ConfigurableListableBeanFactory definitions && beans.containsBeanDefinition(name)
                        ? definitions.getMergedBeanDefinition(name).getResolvableType()
                        : ResolvableType.NONE;
        Class<?> argument = declared.as(Predicate.class).getGeneric(0).resolve(Object.class);
        return beans.isTypeMatch(name, Predicate.class) && argument.isAssignableFrom(Instant.class);
    }
}
