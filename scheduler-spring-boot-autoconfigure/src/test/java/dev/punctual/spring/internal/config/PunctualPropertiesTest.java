package dev.punctual.spring.internal.config;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.punctual.VirtualTime;
import dev.punctual.spring.internal.config.PunctualProperties.Cluster;
import dev.punctual.spring.internal.config.PunctualProperties.InitializeSchema;
import dev.punctual.spring.internal.config.PunctualProperties.Pool;
import dev.punctual.spring.internal.config.PunctualProperties.Shutdown;
import dev.punctual.spring.internal.config.PunctualProperties.StartOn;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.context.properties.ConfigurationPropertiesReportEndpoint;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.context.properties.EnableConfigurationProperties;

class PunctualPropertiesTest {

    private static final String[] TWINS = {
        "spring.task.scheduling.pool.size=4",
        "spring.task.scheduling.thread-name-prefix=boot-",
        "spring.task.scheduling.shutdown.await-termination=true",
        "spring.task.scheduling.shutdown.await-termination-period=1500",
        "spring.application.name=shop"
    };

    @Test
    void ourKeysWinOverBootsTwins() {
        Stream<String> ours = Stream.of(
                "scheduling.enabled=false",
                "scheduling.pool.size=2",
                "scheduling.pool.max-size=8",
                "scheduling.pool.grow-after=50ms",
                "scheduling.pool.keep-alive=5m",
                "scheduling.thread-name-prefix=ours-",
                "scheduling.shutdown.await-termination=false",
                "scheduling.shutdown.await-termination-period=PT20S",
                "scheduling.start-on=ready",
                "scheduling.starvation-warning=9s",
                "scheduling.clock-check-interval=0",
                "scheduling.watch-other-schedulers=false",
                "scheduling.state.directory=/var/lib/shop",
                "scheduling.cluster.data-source=jobs",
                "scheduling.pools.heavy.max-size=3",
                "scheduling.cluster.name=billing",
                "scheduling.run-log.retention=90d",
                "scheduling.cluster.initialize-schema=never");

        assertThat(bind(Stream.concat(Stream.of(TWINS), ours).toArray(String[]::new)))
                .isEqualTo(new PunctualProperties(
                        false,
                        new Pool(2, 8, ofMillis(50), ofMinutes(5), false),
                        Map.of("heavy", new Pool(1, 3, ofMillis(100), ofSeconds(60), false)),
                        "ours-",
                        new Shutdown(false, ofSeconds(20)),
                        StartOn.READY,
                        ofSeconds(9),
                        Duration.ZERO,
                        false,
                        new PunctualProperties.State("/var/lib/shop"),
                        new Cluster("billing", InitializeSchema.NEVER, "jobs", "punctual_"),
                        new PunctualProperties.RunLogSettings(Duration.ofDays(90))));
    }

    @Test
    void bootsTwinsApplyWhereOursAreUnsetAndNeedNoUnit() {
        PunctualProperties properties = bind(TWINS);

        assertThat(properties.pool().size()).isEqualTo(4);
        assertThat(properties.pool().maxSize()).isEqualTo(4);
        assertThat(properties.threadNamePrefix()).isEqualTo("boot-");
        assertThat(properties.shutdown()).isEqualTo(new Shutdown(true, ofMillis(1500)));
        assertThat(properties.cluster().name()).isEqualTo("shop");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "scheduling.pool.keepAlive=90s",
                "Scheduling.Pool.Keep_Alive= 90 S ",
                "scheduling.pool.keep-alive=pt1m30s\u00a0",
                "scheduling.pool.keep-alive=${missing:90s}",
                "SCHEDULING_POOL_KEEPALIVE=90s",
                "SCHEDULING_POOL_KEEP_ALIVE=90000ms"
            })
    void spellingIsRelaxed(String pair) {
        assertThat(bind(pair).pool().keepAlive()).isEqualTo(ofSeconds(90));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "21|spring.threads.virtual.enabled=true spring.task.scheduling.pool.size=4|true|2147483647",
                "21|spring.threads.virtual.enabled=true spring.task.scheduling.simple.concurrency-limit=7|true|7",
                "21|scheduling.pool.virtual-threads=true spring.task.scheduling.simple.concurrency-limit=-1|true|2147483647",
                "21|scheduling.pool.virtual-threads=true scheduling.pool.size=3 scheduling.pool.max-size=9|true|3",
                "21|spring.threads.virtual.enabled=true scheduling.pool.virtual-threads=false|false|1",
                "17|spring.threads.virtual.enabled=true spring.task.scheduling.pool.size=4|false|4"
            })
    void virtualThreadsAreUnboundedUnlessLimited(int java, String pairs, boolean virtual, int size) {
        assertThat(bindOn(java, pairs.split(" ")).pool())
                .extracting(Pool::virtualThreads, Pool::size, Pool::maxSize)
                .containsExactly(virtual, size, size);
    }

    @Test
    void askingForVirtualThreadsOnJava17IsWarnedOf() {
        assertThat(Logged.warningsDuring(() -> bindOn(17, "scheduling.pool.virtual-threads=true")))
                .singleElement()
                .asString()
                .contains("scheduling.pool.virtual-threads", "needs Java 21");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "scheduling.pool.size|0|from 1 to 10,000",
                "scheduling.pool.size|10001|from 1 to 10,000",
                "scheduling.pool.size|99999999999|from 1 to 10,000",
                "scheduling.pool.size|\"2\"|The quotes are read as part of the value",
                "scheduling.pool.size|2.5|whole number",
                "scheduling.pool.size|${missing}|whole number",
                "scheduling.pool.size|${scheduling.pool.size}|whole number",
                "spring.task.scheduling.pool.size|-1|from 1 to 10,000",
                "scheduling.enabled|maybe|true or false",
                "scheduling.start-on|later|one of: refresh, ready",
                "scheduling.start-on|-|one of: refresh, ready",
                "scheduling.pool.grow-after|100|Write 100ms, 100s",
                "scheduling.shutdown.await-termination-period|30|needs its unit",
                "scheduling.pool.keep-alive|1h30m|such as PT1M30S",
                "scheduling.pool.keep-alive|999999999999999999d|such as PT1M30S",
                "scheduling.clock-check-interval|-1s|not negative",
                "scheduling.starvation-warning|soon|one unit"
            })
    void aRefusalNamesTheKeyTheValueAndTheFix(String key, String value, String fix) {
        assertThatExceptionOfType(InvalidSettingException.class)
                .isThrownBy(() -> bind(key + "=" + value))
                .withMessageContainingAll(key, "is '" + value + "'", fix);
    }

    @Test
    void thePoolCannotGrowToLessThanItsSize() {
        assertThatExceptionOfType(InvalidSettingException.class)
                .isThrownBy(() -> bind("scheduling.pool.size=4", "scheduling.pool.max-size=2"))
                .withMessageContainingAll("scheduling.pool.max-size", "Write 4 or more");
    }

    @Test
    void anApplicationsOwnKeysChangeNothing() {
        assertThat(bind(
                        "scheduling=on",
                        "scheduling.pool=europe",
                        "scheduling.cluster=true",
                        "scheduling.state=on",
                        "scheduling.state.directory.owner=ops",
                        "scheduling.cluster.data-source.url=jdbc:h2:mem:",
                        "scheduling.pools=a,b",
                        "scheduling.pools.europe=3",
                        "scheduling.pools.europe.owner=ops",
                        "scheduling.pools.olympic.size=large",
                        "scheduling.shutdown[0]=x",
                        "scheduling.enabled.reports=maybe",
                        "scheduling.cron=0 0 * * *"))
                .isEqualTo(bind());
    }

    @Test
    void actuatorListsTheValuesInForceBesideAnApplicationsOwnKeys() {
        VirtualApplication.on(VirtualTime.create(), "{scheduling: {state: 'on', cluster: [a], pools.heavy.size: 2}}")
                .withPropertyValues("scheduling=on", "spring.task.scheduling.pool.size=3")
                .withUserConfiguration(Binding.class)
                .withBean(
                        ConfigurationPropertiesReportEndpoint.class,
                        () -> new ConfigurationPropertiesReportEndpoint(List.of(), Show.ALWAYS))
                .run(context -> {
                    JsonNode report = new ObjectMapper()
                            .valueToTree(context.getBean(ConfigurationPropertiesReportEndpoint.class)
                                    .configurationPropertiesWithPrefix("scheduling"));
                    JsonNode properties = report.findValue("properties");

                    assertThat(properties.at("/pool/size").asInt()).isEqualTo(3);
                    assertThat(properties.at("/pools/heavy/size").asInt()).isEqualTo(2);
                    assertThat(properties.at("/starvationWarning").asText()).isEqualTo("PT2S");
                    assertThat(properties.at("/cluster/initializeSchema").asText())
                            .isEqualTo("EMBEDDED");
                });
    }

    @EnableConfigurationProperties
    static class Binding {}

    private static PunctualProperties bind(String... pairs) {
        return PunctualProperties.bind(Environments.with(pairs));
    }

    private static PunctualProperties bindOn(int java, String... pairs) {
        return new GlobalSettings(new Keys(Environments.with(pairs)), java >= 21).read();
    }
}
