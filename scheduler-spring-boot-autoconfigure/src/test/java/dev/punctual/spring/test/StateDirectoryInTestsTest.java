package dev.punctual.spring.test;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.engine.StateStore;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.internal.config.PunctualProperties;
import java.nio.file.Path;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.TestPropertySource;

/** The argument stands for the application's own configuration. */
@SpringBootTest(
        classes = StateDirectoryInTestsTest.Application.class,
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        args = "--scheduling.state.directory=target/the-applications-state")
class StateDirectoryInTestsTest {

    @TempDir
    static Path own;

    @Test
    void theApplicationsDirectoryIsNotOpened(@Autowired ApplicationContext context) {
        assertThat(context.getBeanProvider(StateStore.class).getIfAvailable()).isNull();
    }

    @Nested
    @TestPropertySource(properties = "scheduling.pool.size=2")
    class InASecondContext {

        @Test
        void norIsItThere(@Autowired ApplicationContext context) {
            assertThat(context.getBean(PunctualProperties.class).pool().size()).isEqualTo(2);
            assertThat(Path.of("target/the-applications-state")).doesNotExist();
        }
    }

    @Nested
    @DirtiesContext
    class WhereTheTestNamesOne {

        @DynamicPropertySource
        static void directory(DynamicPropertyRegistry properties) {
            properties.add("scheduling.state.directory", own::toString);
        }

        @Test
        void thatOneIs() {
            assertThat(own).isNotEmptyDirectory();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration(PunctualAutoConfiguration.class)
    static class Application {}
}
