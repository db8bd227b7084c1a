package dev.punctual.spring.recipes;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.punctual.VirtualTime;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.TaskStatus.Outcome;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.health.HealthContributorAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.health.HealthEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementContextAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.servlet.ServletManagementContextAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.http.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.DispatcherServletAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.WebMvcAutoConfiguration;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.context.WebApplicationContext;

/** Sends the page's own {@code curl} commands to an application with the page's own settings. */
class EndpointRecipesTest {

    private static final Pattern CURL =
            Pattern.compile("curl localhost:8080(\\S+)(?: -H 'Content-Type: (\\S+)' \\\\\\s+-d '(.*)')?\n");

    private final VirtualTime time = VirtualTime.startingAt(Instant.parse("2027-03-09T01:59:00Z"), ZoneOffset.UTC);
    private final List<LocalDate> billed = new CopyOnWriteArrayList<>();

    @Test
    void aScheduleIsChangedAndReset() {
        Recipe recipe = Recipe.titled("Change a schedule with no deploy");
        application("other: 1").run(context -> {
            assertThat(curl(context, recipe, 0).at("/nextFires/0").asText()).isEqualTo("2027-03-09T03:30:00Z");
            assertThat(curl(context, recipe, 1).at("/nextFires/0").asText()).isEqualTo("2027-03-09T02:00:00Z");
        });
    }

    @Test
    void lastTuesdayAndTheDaysAfterItAreBilledAgain() {
        Recipe recipe = Recipe.titled("Run last Tuesday again");
        application("other: 1").run(context -> {
            curl(context, recipe, 0);
            time.advance(Duration.ZERO);
            assertThat(billed).map(LocalDate::getDayOfWeek).containsExactly(DayOfWeek.TUESDAY);

            curl(context, recipe, 1);
            time.advance(Duration.ZERO);
            assertThat(billed).map(LocalDate::getDayOfMonth).containsExactly(2, 3, 4, 5);
        });
    }

    @Test
    void aHungJobIsFoundInterruptedAndThenTimedOut() {
        Recipe recipe = Recipe.titled("A job hangs");
        application(recipe.yaml()).run(context -> {
            time.advance(ofMinutes(2));
            JsonNode running = curl(context, recipe, 0).get("running");
            assertThat(running.get("thread").asText()).startsWith("scheduling-");
            assertThat(running.get("stack").toString()).contains("Jobs.report");

            curl(context, recipe, 1);
            time.advance(ofHours(25));
            assertThat(context.getBean(TaskControl.class).status("jobs.report").recentRuns())
                    .map(TaskStatus.Run::outcome)
                    .containsExactly(Outcome.FAILURE, Outcome.TIMEOUT);
        });
    }

    @Test
    void healthIsDownOnceAJobHasStopped() {
        Recipe recipe = Recipe.titled("Alert when a job stops");
        application(recipe.yaml()).run(context -> {
            time.advance(ofHours(24));
            assertThat(curl(context, recipe, 0).get("status").asText()).isEqualTo("UP");
            time.advance(ofHours(2));
            assertThat(curl(context, recipe, 0).get("status").asText()).isEqualTo("DOWN");
            context.getBean(TaskControl.class).interrupt("jobs.report");
            time.advance(Duration.ZERO);
        });
    }

    @Test
    void aNightlyJobRunsAfterTheMaintenance() {
        Recipe recipe = Recipe.titled("Stop everything for a maintenance window");
        application("scheduling.tasks.jobs.report.cron: '-'").run(context -> {
            time.advance(ofHours(22));
            curl(context, recipe, 0);
            time.advance(ofHours(3));
            assertThat(billed).isEmpty();

            curl(context, recipe, 1);
            time.advance(Duration.ZERO);
            assertThat(billed).containsExactly(LocalDate.of(2027, 3, 10));
        });
    }

    /** The report hangs. */
    private WebApplicationContextRunner application(String yaml) {
        return new WebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        PunctualAutoConfiguration.class,
                        JacksonAutoConfiguration.class,
                        HttpMessageConvertersAutoConfiguration.class,
                        DispatcherServletAutoConfiguration.class,
                        WebMvcAutoConfiguration.class,
                        EndpointAutoConfiguration.class,
                        WebEndpointAutoConfiguration.class,
                        HealthContributorAutoConfiguration.class,
                        HealthEndpointAutoConfiguration.class,
                        ManagementContextAutoConfiguration.class,
                        ServletManagementContextAutoConfiguration.class))
                .withInitializer(context -> List.of(Recipe.PAGE.settings(), Recipe.load(yaml))
                        .forEach(context.getEnvironment().getPropertySources()::addLast))
                .withInitializer(
                        context -> context.getEnvironment().setConversionService(new ApplicationConversionService()))
                .withPropertyValues("scheduling.tasks.jobs.heartbeat.cron=-")
                .withBean(Timebase.class, () -> VirtualTimebase.behind(time.clock()))
                .withBean("jobs", Jobs.class, () -> new Jobs(what -> VirtualTime.sleep(Duration.ofDays(365))))
                .withBean("billing", Billing.class, () -> new Billing(billed::add));
    }

    private static JsonNode curl(WebApplicationContext context, Recipe recipe, int command) throws Exception {
        Matcher curl = CURL.matcher(recipe.blocks("sh").get(command));
        assertThat(curl.matches()).isTrue();
        var request = curl.group(3) == null
                ? MockMvcRequestBuilders.get(curl.group(1))
                : MockMvcRequestBuilders.post(curl.group(1))
                        .contentType(curl.group(2))
                        .content(curl.group(3));
        var response = MockMvcBuilders.webAppContextSetup(context)
                .build()
                .perform(request)
                .andReturn()
                .getResponse();
        assertThat(response.getStatus()).as(response.getContentAsString()).isIn(200, 503);
        return new ObjectMapper().readTree(response.getContentAsString());
    }
}
