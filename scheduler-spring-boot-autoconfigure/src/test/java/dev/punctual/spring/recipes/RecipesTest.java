package dev.punctual.spring.recipes;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.punctual.CurrentFire;
import dev.punctual.TestFire;
import dev.punctual.VirtualTime;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.TaskStatus.MissReason;
import dev.punctual.spring.internal.config.VirtualApplication;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.PropertySource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Runs the recipes that need no endpoint, with the YAML of the page itself. */
class RecipesTest {

    private static final Path SOURCES = Path.of("src/test/java/dev/punctual/spring/recipes");

    private final VirtualTime time = at("2027-03-01T01:59:00Z");
    private final List<String> loads = new CopyOnWriteArrayList<>();
    private final BlockingQueue<LocalDate> billed = new LinkedBlockingQueue<>();

    @Test
    void eachJavaBlockIsAWholeFileOfThisPackage() {
        assertThat(Recipe.PAGE.blocks("java")).isNotEmpty().allSatisfy(block -> {
            String type = block.replaceFirst("(?s).*?(?:class|@interface) (\\w+).*", "$1");
            String source = Recipe.read(SOURCES.resolve(type + ".java")).replaceAll("(?m)^(package|import) .*", "");
            assertThat(block.strip()).isEqualTo(source.strip());
        });
    }

    @Test
    void aSlowJobStarvesTheOthers() {
        assertThat(missedHeartbeats("other: 1")).isEqualTo(60);
        assertThat(missedHeartbeats(
                        Recipe.titled("A slow job starves the others").yaml()))
                .isZero();
    }

    @Test
    void heavyJobsRunOneAfterAnotherAndDelayNoHeartbeat() {
        application("Keep heavy jobs apart")
                .withBean("exports", Exports.class)
                .withBean("jobs", Jobs.class)
                .withPropertyValues("scheduling.tasks.jobs.report.enabled=false")
                .run(context -> {
                    time.advance(ofMinutes(20));

                    assertThat(loads).containsExactly("02:00", "02:05", "02:10");
                    assertThat(tasks(context).names())
                            .allMatch(
                                    name -> tasks(context).status(name).fires().missed() == 0);
                });
    }

    @Test
    void twoReplicasRunAFireOnce() {
        Recipe recipe = Recipe.titled("Run once across replicas");

        BlockingQueue<Instant> fires = new LinkedBlockingQueue<>();
        ApplicationContextRunner replica = replica(recipe)
                .withPropertyValues("scheduling.tasks.settlement.cron=* * * * * *")
                .withBean(
                        Invoices.class, () -> day -> fires.add(CurrentFire.get().due()))
                .withBean(Settlement.class);

        List<Instant> run = new ArrayList<>();
        replica.run(first -> replica.run(second -> {
            fires.clear();
            while (run.size() < 2) {
                run.add(Objects.requireNonNull(fires.poll(1, TimeUnit.MINUTES)));
            }
        }));

        fires.drainTo(run);

        assertThat(run).doesNotHaveDuplicates();
        assertThat(Recipe.read(Path.of("../sample-app/pom.xml")).replaceAll("\\s|<scope>runtime</scope>", ""))
                .contains(recipe.blocks("xml").get(0).replaceAll("\\s", ""));
    }

    @Test
    void settingsComeFromBothAnnotationsAndTheKey() {
        application("Keep settings beside the method")
                .withBean("prices", Prices.class)
                .run(context -> {
                    time.advance(ofMinutes(30));

                    // Five attempts that time out after 30 s, with waits of 10, 20, 40 and 80 s between them.
                    assertThat(loads).containsExactly("02:00", "02:00:40", "02:01:30", "02:02:40", "02:04:30");
                });
    }

    @Test
    void aHolidayIsSkipped() {
        VirtualTime christmas = at("2027-12-23T12:00:00Z");
        application(christmas, Recipe.titled("Skip public holidays").yaml())
                .withBean("billing", Billing.class)
                .withUserConfiguration(Calendars.class)
                .run(context -> {
                    christmas.advance(ofDays(3));

                    assertThat(billed).map(LocalDate::getDayOfMonth).containsExactly(24, 26);
                    assertThat(tasks(context).status("billing.run").fires().skipped())
                            .isEqualTo(1);
                });
    }

    @Test
    void payIsOnTheLastBusinessDayAndKnowsItsMonth() {
        VirtualTime year = at("2027-01-01T00:00:00Z");
        List<String> paid = new ArrayList<>();
        VirtualApplication.on(year, "other: 1")
                .withBean(Invoices.class, () -> day -> paid.add(day + " at " + year.now()))
                .withUserConfiguration(BusinessDays.class, Payroll.class)
                .run(context -> year.advance(ofDays(160)));

        // The last Monday of May is a bank holiday.
        assertThat(paid)
                .containsExactly(
                        "2027-01-31 at 2027-01-29T18:00:00Z",
                        "2027-02-28 at 2027-02-26T18:00:00Z",
                        "2027-03-31 at 2027-03-31T17:00:00Z",
                        "2027-04-30 at 2027-04-30T17:00:00Z",
                        "2027-05-31 at 2027-05-28T17:00:00Z");
    }

    @Test
    void everySecondFridayKeepsItsRhythmOverGoodFriday() {
        List<String> sent = new ArrayList<>();
        VirtualApplication.on(time, Recipe.titled("Invoice every second Friday").yaml())
                .withBean(Invoices.class, () -> day -> sent.add(time.now().toString()))
                .withBean("billing", Billing.class)
                .withUserConfiguration(BusinessDays.class)
                .run(context -> time.advance(ofDays(50)));

        assertThat(sent).containsExactly("2027-03-12T09:00:00Z", "2027-03-30T08:00:00Z", "2027-04-09T08:00:00Z");
    }

    @Test
    void aSubscriptionRunsFromItsFirstDayThroughItsLast() {
        List<String> sent = new ArrayList<>();
        application(time, "other: 1")
                .withBean(Mailer.class, () -> id -> sent.add(time.now().toString()))
                .withUserConfiguration(BusinessDays.class, Subscriptions.class)
                .run(context -> {
                    context.getBean(Subscriptions.class)
                            .subscribe("s1", LocalDate.parse("2027-03-25"), LocalDate.parse("2027-03-31"));
                    time.advance(ofDays(50));

                    assertThat(sent)
                            .containsExactly("2027-03-25T08:00:00Z", "2027-03-30T07:00:00Z", "2027-03-31T07:00:00Z");
                    assertThat(tasks(context).status("digest.s1").state()).isEqualTo(TaskStatus.State.FINISHED);
                });
    }

    @Test
    void eachTenantGetsItsReportAtItsOwnTime() {
        List<String> sent = new ArrayList<>();
        application(time, "scheduling.tasks.report.scope: node")
                .withBean(Mailer.class, () -> tenant -> sent.add(tenant + " " + time.now()))
                .withBean(TenantReports.class)
                .run(context -> {
                    TenantReports reports = context.getBean(TenantReports.class);
                    reports.subscribe("acme", LocalTime.of(8, 0), ZoneId.of("Europe/Berlin"));
                    reports.subscribe("globex", LocalTime.of(9, 30), ZoneId.of("America/New_York"));
                    time.advance(ofDays(1));
                    reports.unsubscribe("acme");
                    time.advance(ofDays(7));

                    assertThat(sent)
                            .containsExactly(
                                    "acme 2027-03-01T07:00:00Z",
                                    "globex 2027-03-01T14:30:00Z",
                                    "globex 2027-03-08T14:30:00Z");
                });
    }

    @Test
    void aTenantsScheduleOutlivesARestartInTheDatabase() {
        ApplicationContextRunner replica = replica(Recipe.titled("Give each tenant its own schedule"))
                .withBean(Mailer.class, () -> tenant -> {})
                .withBean(TenantReports.class);

        replica.run(context ->
                context.getBean(TenantReports.class).subscribe("acme", LocalTime.of(8, 0), ZoneId.of("Europe/Berlin")));

        replica.run(context ->
                assertThat(tasks(context).status("report.acme").schedule()).contains("0 0 8 * * MON", "Europe/Berlin"));
    }

    @Test
    void theNightlyRunOutlivesADeploy(@TempDir Path volume) {
        Recipe recipe = Recipe.titled("Do not lose the nightly run in a deploy");
        PropertySource<?> manifest = Recipe.load(recipe.blocks("yaml").get(1));
        String mount = "spec.template.spec.containers[0].volumeMounts[0].";
        assertThat(manifest.getProperty(mount + "name"))
                .isEqualTo(manifest.getProperty("spec.volumeClaimTemplates[0].metadata.name"));
        String yaml = recipe.yaml().replace(manifest.getProperty(mount + "mountPath") + "/", volume + "/");
        assertThat(yaml).contains(volume.toString());

        application(time, yaml).withBean("billing", Billing.class).run(context -> time.advance(ofHours(1)));
        VirtualTime later = at("2027-03-03T09:00:00Z");
        application(later, yaml).withBean("billing", Billing.class).run(context -> {
            later.advance(ofHours(1));

            assertThat(billed).containsExactly(LocalDate.of(2027, 3, 2));
            assertThat(tasks(context).status("billing.run").fires().missedByReason())
                    .containsEntry(MissReason.DOWNTIME, 1L);
        });
    }

    @Test
    void aFailureAndThenTheSilenceArePaged() {
        BlockingQueue<String> pages = new LinkedBlockingQueue<>();
        VirtualApplication.on(
                        time,
                        Recipe.titled("Page me when a job fails or falls silent")
                                .yaml())
                .withPropertyValues("scheduling.tasks.jobs.heartbeat.cron=-")
                .withBean(Paging.class, () -> new Paging(pages::add))
                .withBean(
                        "jobs",
                        Jobs.class,
                        () -> new Jobs(what -> {
                            throw new IllegalStateException("No " + what);
                        }))
                .run(context -> {
                    time.advance(ofHours(26));

                    for (String page :
                            List.of("failed: No sales", "failed: No sales", "has had no success for 25 hours")) {
                        assertThat(pages.poll(1, TimeUnit.MINUTES)).isEqualTo("jobs.report " + page);
                    }
                });
    }

    @Test
    void aPlainUnitTestSetsTheFire() {
        TestFire.dueAt(Instant.parse("2027-03-02T01:00:00Z")).run(new Billing(billed::add)::run);

        assertThat(billed).containsExactly(LocalDate.of(2027, 3, 2));
    }

    @Test
    void theForecastNamesVictimAndBlockerWithoutTheDedicatedThread() {
        String yaml =
                Recipe.titled("Fail the build if the night does not fit").yaml().replace("dedicated-thread: true", "");
        application(time, yaml)
                .withBean("jobs", Jobs.class)
                .run(context -> assertThat(tasks(context).forecast(ofDays(1)).losses())
                        .singleElement()
                        .asString()
                        .contains("jobs.heartbeat", "jobs.report"));
    }

    /** Each context that this starts runs on the real clock, and on one database in memory. */
    @Test
    void onlyAScheduledSuccessChecksIn() throws IOException {
        AtomicLong checkIns = new AtomicLong();
        HttpServer monitor = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        monitor.createContext("/billing", request -> {
            try (request) {
                checkIns.incrementAndGet();
                request.sendResponseHeaders(204, -1);
            }
        });
        monitor.start();
        try {
            // Closing the context waits for the listener.
            application(
                            time,
                            "monitor.url: http://127.0.0.1:"
                                    + monitor.getAddress().getPort() + "/billing")
                    .withBean("billing", Billing.class)
                    .withBean(CheckIn.class)
                    .run(context -> {
                        tasks(context).run("billing.run");
                        time.advance(ofHours(24));
                        assertThat(billed).hasSize(2);
                    });
        } finally {
            monitor.stop(0);
        }

        assertThat(checkIns).hasValue(1);
    }

    private static ApplicationContextRunner replica(Recipe recipe) {
        String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addLast(recipe.settings()))
                .withBean(DataSource.class, () -> new DriverManagerDataSource(url));
    }

    private long missedHeartbeats(String yaml) {
        AtomicLong missed = new AtomicLong(-1);
        VirtualTime night = at("2027-03-01T01:59:00Z");
        application(night, yaml).withBean("jobs", Jobs.class).run(context -> {
            night.advance(ofMinutes(10));
            missed.set(tasks(context).status("jobs.heartbeat").fires().missed());
        });
        return missed.get();
    }

    private ApplicationContextRunner application(String recipe) {
        return application(time, Recipe.titled(recipe).yaml());
    }

    private ApplicationContextRunner application(VirtualTime clock, String yaml) {
        return VirtualApplication.on(clock, yaml)
                .withBean(Invoices.class, () -> billed::add)
                .withBean(Warehouse.class, () -> what -> {
                    loads.add(LocalTime.ofInstant(clock.now(), ZoneOffset.UTC).toString());
                    VirtualTime.sleep(ofMinutes(5));
                });
    }

    private static VirtualTime at(String start) {
        return VirtualTime.startingAt(Instant.parse(start), ZoneOffset.UTC);
    }

    private static TaskControl tasks(ApplicationContext context) {
        return context.getBean(TaskControl.class);
    }
}
