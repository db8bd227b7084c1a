package com.example.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("plain")
class InstalledArtifactsTest {

    private static final String CORE = "scheduler-core";
    private static final String AUTOCONFIGURE = "scheduler-spring-boot-autoconfigure";
    private static final String STARTER = "scheduler-spring-boot-starter";

    @Test
    void everyBootJarHasTheVersionThatTheApplicationChose() throws IOException {
        assertThat(packagedLibraries())
                .filteredOn(name -> name.startsWith("spring-boot"))
                .isNotEmpty()
                .allMatch(name -> name.endsWith("-" + System.getProperty("boot.version") + ".jar"));
    }

    @Test
    void theStarterBringsMicrometerAndNoOptionalDependency() throws IOException {
        assertThat(packagedLibraries())
                .anyMatch(name -> name.startsWith("micrometer-core"))
                .noneMatch(name -> name.matches(".*(actuator|health|jackson|jdbc|db-scheduler|test|web).*"));
    }

    @ParameterizedTest
    @ValueSource(strings = {CORE, AUTOCONFIGURE, STARTER})
    void noPomManagesVersions(String artifact) throws IOException {
        assertThat(Files.readString(installed(artifact, ".pom"))).doesNotContain("<parent>", "<dependencyManagement>");
    }

    @ParameterizedTest
    @CsvSource({
        CORE + ", dev.punctual",
        AUTOCONFIGURE + ", dev.punctual.spring",
        STARTER + ", dev.punctual.spring.starter"
    })
    void everyJarNamesItsModule(String artifact, String module) throws IOException {
        try (JarFile jar = new JarFile(installed(artifact, ".jar").toFile())) {
            assertThat(jar.getManifest().getMainAttributes().getValue("Automatic-Module-Name"))
                    .isEqualTo(module);
        }
    }

    @ParameterizedTest
    @CsvSource({CORE + ", dev/punctual/PunctualExecutor", AUTOCONFIGURE + ", dev/punctual/spring/PunctualTaskScheduler"
    })
    void codeComesWithSourcesAndJavadoc(String artifact, String type) throws IOException {
        assertThat(entries(installed(artifact, "-sources.jar"))).contains(type + ".java");
        assertThat(entries(installed(artifact, "-javadoc.jar")))
                .contains(type + ".html")
                .noneMatch(name -> name.contains("/internal/"));
    }

    @Test
    void anIdeFindsTheConfigurationMetadata() throws IOException {
        assertThat(entries(installed(AUTOCONFIGURE, ".jar"))).contains("META-INF/spring-configuration-metadata.json");
    }

    private static Path installed(String artifact, String suffix) {
        String version = System.getProperty("punctual.version");
        String repository = System.getProperty("localRepository");
        return Path.of(repository, "dev", "punctual", artifact, version, artifact + "-" + version + suffix);
    }

    private static List<String> packagedLibraries() throws IOException {
        return entries(Path.of(System.getProperty("consumer.jar"))).stream()
                .filter(name -> name.endsWith(".jar"))
                .map(name -> name.substring(name.lastIndexOf('/') + 1))
                .toList();
    }

    private static List<String> entries(Path file) throws IOException {
        try (JarFile jar = new JarFile(file.toFile())) {
            return jar.stream().map(JarEntry::getName).toList();
        }
    }
}
