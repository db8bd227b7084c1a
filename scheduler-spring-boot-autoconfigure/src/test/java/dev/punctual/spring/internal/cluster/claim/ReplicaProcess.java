package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.spring.TaskControl;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@link UpgradedApplication} in a process of its own, on the latest release or on this code. */
record ReplicaProcess(Jvm jvm) implements AutoCloseable {

    static ReplicaProcess released(String url) {
        String jars = Jvm.command("../.ci/released");
        Set<String> ours = Set.of(location(TaskControl.class), location(CurrentFire.class));
        String libraries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !ours.contains(Path.of(entry).toAbsolutePath().toString()))
                .collect(Collectors.joining(File.pathSeparator));
        return start(url, jars + "/*" + File.pathSeparator + libraries);
    }

    static ReplicaProcess current(String url) {
        return start(url, System.getProperty("java.class.path"));
    }

    private static ReplicaProcess start(String url, String classPath) {
        List<String> java = List.of(Jvm.java(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx128m");
        return new ReplicaProcess(
                new Jvm(java, classPath, UpgradedApplication.class, UpgradedApplication.settings(url), line -> {}));
    }

    private static String location(Class<?> type) {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().getPath())
                .toString();
    }

    /** Waits until it has started, and returns where its Punctual was loaded from. */
    String awaitReady() {
        Eventually.within(Duration.ofMinutes(2)).until(() -> jvm.hasSaid("@ready") || !jvm.isAlive());
        assertThat(jvm.hasSaid("@ready"))
                .as(() -> String.join("\n", jvm.said("")))
                .isTrue();
        return jvm.said("@ready").get(0);
    }

    /** Gives an order, and waits for its answer. */
    String order(String action, String name) {
        int answers = jvm.said("@state").size();
        jvm.order(action + " " + name);
        Eventually.within(Duration.ofMinutes(2)).until(() -> jvm.said("@state").size() > answers || !jvm.isAlive());
        assertThat(jvm.said("@state")).as(() -> String.join("\n", jvm.said(""))).hasSizeGreaterThan(answers);
        return jvm.said("@state").get(answers).substring("@state ".length());
    }

    /** Returns the fires of a task or key that ran here. */
    List<Instant> ran(String task) {
        String start = "@ran " + task + " ";
        return jvm.said(start).stream()
                .map(line -> Instant.parse(line.substring(start.length())))
                .toList();
    }

    void awaitRuns(String task, int more) {
        int wanted = ran(task).size() + more;
        until(() -> ran(task).size() >= wanted);
    }

    @Override
    public void close() {
        jvm.close();
    }
}
