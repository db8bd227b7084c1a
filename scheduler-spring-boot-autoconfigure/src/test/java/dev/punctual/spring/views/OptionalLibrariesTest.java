package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class OptionalLibrariesTest {

    private static final List<String> VIEWS = List.of(
            "punctualTaskControl",
            "punctualPoolMeters",
            "punctualTaskMeters",
            "punctualSchedulingEndpoint",
            "punctualPageEndpoint",
            "punctualServletCsrfExtension",
            "schedulingHealthIndicator");

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
            .withPropertyValues("management.endpoints.web.exposure.include=scheduling,schedulingui");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            io.micrometer.core                | punctualPoolMeters punctualTaskMeters
            org.springframework.boot.actuate  | punctualSchedulingEndpoint punctualPageEndpoint punctualServletCsrfExtension schedulingHealthIndicator
            org.springframework.security      | punctualServletCsrfExtension""")
    void anAbsentLibraryTakesAwayOnlyItsOwnViews(String absentPackage, String views) {
        runner.withClassLoader(new FilteredClassLoader(absentPackage, "org.springframework.boot.health"))
                .run(context -> assertThat(VIEWS)
                        .filteredOn(view -> !context.containsBean(view))
                        .containsExactly(views.split(" ")));
    }

    @Test
    void anEndpointThatIsNotExposedIsNotMade() {
        runner.withPropertyValues("management.endpoints.web.exposure.include=health")
                .run(context -> assertThat(context)
                        .hasSingleBean(TaskControl.class)
                        .doesNotHaveBean("punctualSchedulingEndpoint")
                        .doesNotHaveBean("punctualPageEndpoint"));
    }

    @Test
    void theApplicationsOwnSchedulerHasTheViewsUnlessWatchingIsOff() {
        runner.withBean(ThreadPoolTaskScheduler.class)
                .run(context -> assertThat(VIEWS).allMatch(context::containsBean));
        runner.withBean(ThreadPoolTaskScheduler.class)
                .withPropertyValues("scheduling.watch-other-schedulers=false")
                .run(context -> assertThat(VIEWS).noneMatch(context::containsBean));
    }
}
