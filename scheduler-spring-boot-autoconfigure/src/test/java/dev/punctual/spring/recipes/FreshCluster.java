package dev.punctual.spring.recipes;

import java.util.UUID;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

@DirtiesContext(classMode = DirtiesContext.ClassMode.AFTER_EACH_TEST_METHOD)
abstract class FreshCluster {

    @DynamicPropertySource
    static void nameTheCluster(DynamicPropertyRegistry properties) {
        String name = "test-" + UUID.randomUUID();
        properties.add("scheduling.cluster.name", () -> name);
    }
}
