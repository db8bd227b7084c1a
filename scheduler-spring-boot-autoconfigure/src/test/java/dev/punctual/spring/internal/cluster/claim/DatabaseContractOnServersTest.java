package dev.punctual.spring.internal.cluster.claim;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/** Runs every test of the {@link DatabaseContract} on each real server. They mostly wait, so several run at once. */
@Tag("databases")
class DatabaseContractOnServersTest {

    private static final List<Supplier<DatabaseContract>> SUITES =
            List.of(ClusterTasksTest::new, ClusterKeysTest::new, ApplicationTransactionsTest::new);

    @AutoClose("shutdownNow")
    private final ExecutorService threads = Executors.newFixedThreadPool(4);

    @TestFactory
    List<DynamicTest> theContractHoldsOnEachServer() {
        List<DynamicTest> tests = new ArrayList<>();
        for (Supplier<DatabaseContract> suite : SUITES) {
            for (Method test : AnnotationSupport.findAnnotatedMethods(
                    suite.get().getClass(), Test.class, HierarchyTraversalMode.TOP_DOWN)) {
                for (Server server : Server.values()) {
                    Future<?> result = threads.submit(() -> {
                        try (DatabaseContract contract = suite.get()) {
                            contract.url = server.newSchema();
                            return ReflectionSupport.invokeMethod(test, contract);
                        }
                    });
                    tests.add(DynamicTest.dynamicTest(test.getName() + " on " + server, result::get));
                }
            }
        }
        return tests;
    }
}
