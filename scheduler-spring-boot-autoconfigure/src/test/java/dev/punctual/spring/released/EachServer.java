package dev.punctual.spring.released;

import dev.punctual.spring.internal.cluster.claim.Server;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Runs a check on all servers at once, for checks that mostly wait for a dead replica's claim to be found. */
public final class EachServer {

    /** What is to hold on one server. */
    public interface Check {
        void on(Server server) throws Exception;
    }

    private EachServer() {}

    public static List<DynamicTest> atOnce(String name, Check check) {
        return Stream.of(Server.values())
                .map(server -> {
                    FutureTask<Void> result = new FutureTask<>(() -> {
                        check.on(server);
                        return null;
                    });
                    new Thread(result, server.name()).start();
                    return DynamicTest.dynamicTest(name + " on " + server, result::get);
                })
                .toList();
    }
}
