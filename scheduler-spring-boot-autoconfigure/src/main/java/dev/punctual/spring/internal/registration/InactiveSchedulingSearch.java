package dev.punctual.spring.internal.registration;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionEvaluationReport;
import org.springframework.boot.context.TypeExcludeFilter;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.classreading.CachingMetadataReaderFactory;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.stereotype.Component;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Looks for an {@code @EnableScheduling} of the application's that a profile or a condition has switched off. Such a
 * class leaves no bean definition, so this follows the same member classes, imports and component scans as Spring did,
 * but past the conditions. It reads class files and loads no class.
 */
final class InactiveSchedulingSearch {

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final ResourceLoader resources;
    private final MetadataReaderFactory classFiles;
    private final List<String> applicationPackages;
    private final Set<String> visited = new HashSet<>();
    private final Set<String> scanned = new HashSet<>();

    InactiveSchedulingSearch(ConfigurableListableBeanFactory beans, Environment environment, ResourceLoader resources) {
        this.beans = beans;
        this.environment = environment;
        this.resources = resources;
        // Given the context, this shares the class files that Spring's own scan has read.
        this.classFiles = new CachingMetadataReaderFactory(resources);
        this.applicationPackages =
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of();
    }

    /** Returns the name of such a class. Call it only if no {@code @EnableScheduling} is in force. */
    Optional<String> find() {
        Stream<String> active = Stream.of(beans.getBeanDefinitionNames())
                .map(beans::getBeanDefinition)
                .filter(definition ->
                        definition instanceof AnnotatedBeanDefinition && definition.getFactoryMethodName() == null)
                .map(definition ->
                        ((AnnotatedBeanDefinition) definition).getMetadata().getClassName());
        // The report also has classes that were given to the context directly, but knows nothing of profiles.
        Stream<String> refused =
                ConditionEvaluationReport.get(beans).getConditionAndOutcomesBySource().entrySet().stream()
                        .filter(source -> !source.getValue().isFullMatch()
                                && !source.getKey().contains("#"))
                        .map(Map.Entry::getKey);
        return Stream.concat(active, refused)
                .filter(this::isApplications)
                .flatMap(type -> search(type, false).stream())
                .findFirst();
    }

    /** A library's inactive {@code @EnableScheduling} says nothing of what the application wants. */
    private boolean isApplications(String type) {
        return applicationPackages.isEmpty()
                ? !type.startsWith("org.springframework.") && !type.contains("AutoConfiguration")
                : applicationPackages.stream().anyMatch(root -> type.startsWith(root + "."));
    }

    private Optional<String> search(String name, boolean isBehindCondition) {
        AnnotationMetadata type = visited.add(name + isBehindCondition) ? read(name) : null;
        if (type == null) {
            return Optional.empty();
        }
        boolean isConditional = isBehindCondition || type.isAnnotated(Conditional.class.getName());
        if (isConditional && type.isAnnotated(EnableScheduling.class.getName())) {
            return Optional.of(name);
        }
        return reachedFrom(type)
                .flatMap(next -> search(next, isConditional).stream())
                .findFirst();
    }

    private Stream<String> reachedFrom(AnnotationMetadata type) {
        Stream<String> members = Stream.of(type.getMemberClassNames());
        Stream<String> parent =
                Optional.ofNullable(type.getSuperClassName()).stream().filter(this::isApplications);
        Stream<String> imported = type.getAnnotations().stream(Import.class)
                .flatMap(annotation -> Stream.of(annotation.getStringArray("value")));
        Stream<String> components = type.getAnnotations().stream(ComponentScan.class)
                .flatMap(scan -> packagesOf(scan, type))
                .filter(scanned::add)
                .flatMap(this::componentsIn);
        return Stream.of(members, parent, imported, components).flatMap(Function.identity());
    }

    private Stream<String> packagesOf(MergedAnnotation<ComponentScan> scan, AnnotationMetadata declaring) {
        List<String> named = Stream.concat(
                        Stream.of(scan.getStringArray("basePackages"))
                                .map(environment::resolvePlaceholders)
                                .flatMap(list -> Stream.of(StringUtils.tokenizeToStringArray(
                                        list, ConfigurableApplicationContext.CONFIG_LOCATION_DELIMITERS))),
                        Stream.of(scan.getStringArray("basePackageClasses")).map(ClassUtils::getPackageName))
                .toList();
        return named.isEmpty() ? Stream.of(ClassUtils.getPackageName(declaring.getClassName())) : named.stream();
    }

    private Stream<String> componentsIn(String basePackage) {
        TypeExcludeFilter excludedInTests = new TypeExcludeFilter();
        excludedInTests.setBeanFactory(beans);
        ClassPathScanningCandidateComponentProvider scanner =
                new ClassPathScanningCandidateComponentProvider(false, environment) {
                    @Override
                    protected boolean isCandidateComponent(MetadataReader reader) throws IOException {
                        AnnotationMetadata type = reader.getAnnotationMetadata();
                        return type.isAnnotated(Component.class.getName())
                                && !excludedInTests.match(reader, classFiles);
                    }
                };
        scanner.setResourceLoader(resources);
        return scanner.findCandidateComponents(basePackage).stream()
                .map(component -> Objects.requireNonNull(component.getBeanClassName()));
    }

    private @Nullable AnnotationMetadata read(String name) {
        try {
            return classFiles.getMetadataReader(name).getAnnotationMetadata();
        } catch (IOException absent) {
            // An inactive class may import one of a library that is not there.
            return null;
        }
    }
}
