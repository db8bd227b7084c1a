package dev.punctual.spring.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the docs to the configuration metadata that the build makes, and the metadata to the code. */
class PropertyReferenceTest {

    private static final String DEFAULTS = "scheduling.defaults.";
    private static final Map<String, JsonNode> METADATA = new LinkedHashMap<>();

    private record Row(String key, String defaultValue, String meaning) {}

    @BeforeAll
    static void readMetadata() throws IOException {
        URL classes =
                PunctualProperties.class.getProtectionDomain().getCodeSource().getLocation();
        Path file = Path.of(URI.create(classes + "META-INF/spring-configuration-metadata.json"));
        new ObjectMapper()
                .readTree(file.toFile())
                .get("properties")
                .forEach(property -> METADATA.put(property.get("name").asText(), property));
        METADATA.keySet().removeIf(key -> !key.startsWith(Keys.PREFIX));
    }

    @Test
    void theMetadataListsTheKeysThatAreRead() {
        Stream<String> global = GlobalSettings.BINDER.keys().stream().map(Keys.PREFIX::concat);
        Stream<String> defaults = TaskKeys.BINDER.keys().stream()
                .filter(key -> !TaskKeys.SCHEDULES.contains(key))
                .map(DEFAULTS::concat);

        assertThat(METADATA.keySet())
                .containsExactlyInAnyOrderElementsOf(Stream.of(
                                global,
                                defaults,
                                Stream.of("scheduling.tasks", "scheduling.pools", "scheduling.groups"))
                        .flatMap(keys -> keys)
                        .toList());
    }

    @Test
    void everyKeyHasADefaultAndSettingItChangesNothing() {
        METADATA.forEach((key, property) -> {
            if (!property.has("defaultValue")) {
                assertThat(property.get("description").asText()).as(key).contains("Defaults to");
                return;
            }
            String pair = key + "=" + property.get("defaultValue").asText();
            assertThat(inForce(pair))
                    .as(pair)
                    .usingRecursiveComparison()
                    .ignoringFieldsMatchingRegexes(".*sources")
                    .isEqualTo(inForce());
        });
    }

    @Test
    void theDocsListEveryKeyAsTheMetadataDescribesIt() throws IOException {
        List<Row> global = table("`scheduling.`");
        List<Row> perTask = table("`scheduling.tasks.<name>.`");

        assertThat(global).map(Row::key).containsExactlyElementsOf(GlobalSettings.BINDER.keys());
        assertThat(perTask).map(Row::key).containsExactlyElementsOf(TaskKeys.BINDER.keys());
        global.forEach(row -> compare(row, METADATA.get(Keys.PREFIX + row.key())));
        perTask.stream()
                .filter(row -> METADATA.containsKey(DEFAULTS + row.key()))
                .forEach(row -> compare(row, METADATA.get(DEFAULTS + row.key())));
    }

    /** An IDE completes the keys below a map from the type of its values. */
    @Test
    void theMetadataLeadsAnIdeToTheLimitOfAGroup() {
        assertThat(METADATA.get("scheduling.groups").get("type").asText())
                .isEqualTo("java.util.Map<java.lang.String," + GroupSettings.Group.class.getName() + ">");
    }

    private static void compare(Row row, JsonNode property) {
        assertThat(property.get("description").asText()).startsWith(row.meaning());
        if (!property.get("description").asText().contains("Defaults to")) {
            assertThat(row.defaultValue())
                    .as(row.key())
                    .isEqualTo(property.get("defaultValue").asText());
        }
    }

    private static List<Row> table(String heading) throws IOException {
        return Files.readAllLines(Path.of("../docs/properties.md")).stream()
                .dropWhile(line -> !line.startsWith("| " + heading + " |"))
                .skip(2)
                .takeWhile(line -> line.startsWith("|"))
                .map(line -> line.replace("`", "").split(" *\\| *", -1))
                .map(cells -> new Row(cells[1], cells[2], cells[4]))
                .toList();
    }

    private static List<Object> inForce(String... pairs) {
        return List.of(PunctualProperties.bind(Environments.with(pairs)), Sources.resolve(Sources.with(pairs), "job"));
    }
}
