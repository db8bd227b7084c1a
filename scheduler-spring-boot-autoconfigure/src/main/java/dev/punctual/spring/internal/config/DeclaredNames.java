package dev.punctual.spring.internal.config;

import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.spelling.Spelling;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.SimpleBeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.AnnotationBeanNameGenerator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.MethodMetadata;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.util.ReflectionUtils;

/**
 * The task names that an application's code declares, though no task has them now: those of beans that have not been made
 * yet, and of those that a profile or a condition has switched off. The latter leave no bean definition, so this reads
 * class files, but only once it is asked for a name. Names are kept in their uniform spelling. For one thread.
 */
final class DeclaredNames {

    private final ListableBeanFactory beans;
    private final Map<String, List<Class<?>>> typesByBean = new HashMap<>();
    private final Set<String> readPackages = new HashSet<>();
    private final Set<String> readClasses = new HashSet<>();
    private final Set<String> givenNames = new HashSet<>();

    /** For each bean name in the class files, how many of its declarations have a condition. */
    private final Map<String, Integer> conditionsByBean = new HashMap<>();

    DeclaredNames(ListableBeanFactory beans) {
        this.beans = beans;
    }

    boolean isMethodOf(String bean, Method method) {
        return typesOf(bean).stream().anyMatch(method.getDeclaringClass()::isAssignableFrom);
    }

    /**
     * Says whether the name is declared.
     *
     * @param owners the beans that the name may begin with
     * @param neighbours methods whose packages are read, besides the application's
     */
    boolean contains(String name, List<String> owners, List<Method> neighbours) {
        if (AutoConfigurationPackages.has(beans)) {
            AutoConfigurationPackages.get(beans).forEach(this::read);
        }
        neighbours.forEach(method -> read(method.getDeclaringClass().getPackageName()));
        // A further schedule of one method has a number after its name.
        List<String> spellings = List.of(Spelling.uniform(name), Spelling.uniform(name.replaceFirst("[-.]\\d+$", "")));
        return spellings.stream().anyMatch(givenNames::contains)
                || owners.stream()
                        .anyMatch(bean ->
                                isSwitchedOff(bean) || derivedNames(bean).anyMatch(spellings::contains));
    }

    /** A bean that is there may be one of several that profiles choose between. */
    private boolean isSwitchedOff(String bean) {
        return typesOf(bean).isEmpty()
                ? conditionsByBean.containsKey(bean)
                : conditionsByBean.getOrDefault(bean, 0) > 1;
    }

    private Stream<String> derivedNames(String bean) {
        return typesOf(bean).stream()
                .flatMap(type -> Stream.of(ReflectionUtils.getAllDeclaredMethods(type)))
                .filter(method -> !AnnotatedElementUtils.findMergedRepeatableAnnotations(method, Scheduled.class)
                                .isEmpty()
                        && !AnnotatedElementUtils.hasAnnotation(method, TaskName.class))
                .map(method -> bean + Spelling.uniform(method.getName()));
    }

    private List<Class<?>> typesOf(String bean) {
        return typesByBean.computeIfAbsent(bean, wanted -> {
            List<Class<?>> types = new ArrayList<>();
            Stream.of(beans.getBeanDefinitionNames())
                    .filter(name -> Spelling.uniform(name.replaceFirst("^scopedTarget\\.", ""))
                            .equals(wanted))
                    .map(name -> beans.getType(name, false))
                    .filter(Objects::nonNull)
                    .forEach(types::add);
            return types;
        });
    }

    private void read(String basePackage) {
        if (basePackage.isEmpty() || !readPackages.add(basePackage)) {
            return;
        }
        var everyClass = new ClassPathScanningCandidateComponentProvider(false) {
            @Override
            protected boolean isCandidateComponent(MetadataReader reader) {
                return readClasses.add(reader.getClassMetadata().getClassName());
            }

            @Override
            protected boolean isCandidateComponent(AnnotatedBeanDefinition definition) {
                return true;
            }
        };
        everyClass.findCandidateComponents(basePackage).forEach(this::read);
    }

    private void read(BeanDefinition definition) {
        AnnotationMetadata type = ((AnnotatedBeanDefinition) definition).getMetadata();
        boolean isConditional = type.isAnnotated(Conditional.class.getName());
        if (type.isAnnotated(Component.class.getName())) {
            noteBean(
                    AnnotationBeanNameGenerator.INSTANCE.generateBeanName(
                            definition, new SimpleBeanDefinitionRegistry()),
                    isConditional);
        }
        for (MethodMetadata method : type.getAnnotatedMethods(Bean.class.getName())) {
            String[] names = method.getAnnotations().get(Bean.class).getStringArray("name");
            noteBean(
                    names.length > 0 ? names[0] : method.getMethodName(),
                    isConditional || method.isAnnotated(Conditional.class.getName()));
        }
        for (Class<? extends Annotation> naming : List.of(TaskName.class, KeyedTask.class)) {
            for (MethodMetadata method : type.getAnnotatedMethods(naming.getName())) {
                givenNames.add(
                        Spelling.uniform(method.getAnnotations().get(naming).getString("value")));
            }
        }
    }

    private void noteBean(String name, boolean isConditional) {
        conditionsByBean.merge(Spelling.uniform(name), isConditional ? 1 : 0, Integer::sum);
    }
}
