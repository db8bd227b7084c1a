package com.example.consumer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** A Boot application in a process of its own, as its operator sees it: output, signals and Actuator. */
final class RunningJar implements AutoCloseable {

    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final Pattern PORT = Pattern.compile("started on port (\\d+)");
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Path output;
    private final Process process;

    /** Each setting is a system property, written as {@code key=value}. */
    RunningJar(String jar, String... settings) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dserver.port=0"));
        for (String setting : settings) {
            command.add("-D" + setting);
        }
        command.addAll(List.of("-jar", jar));
        output = Files.createTempFile("application", ".log");
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    static RunningJar consumer(String... settings) throws IOException {
        return new RunningJar(System.getProperty("consumer.jar"), settings);
    }

    String output() throws IOException {
        return new String(Files.readAllBytes(output), UTF_8);
    }

    /** Waits until the assertion holds, and gives up at once if the process has ended without that. */
    void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .atMost(PATIENCE)
                .failFast(() -> {
                    if (!process.isAlive()) {
                        assertion.run();
                    }
                })
                .untilAsserted(assertion);
    }

    void awaitOutput(String regex) {
        eventually(() -> assertThat(output()).containsPattern(regex));
    }

    void sendSigterm() {
        // Process.destroy() would close standard input too.
        process.toHandle().destroy();
    }

    void closeInput() throws IOException {
        process.getOutputStream().close();
    }

    int awaitExit() throws IOException, InterruptedException {
        boolean ended = process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(ended).as("the process has ended:%n%s", output()).isTrue();
        return process.exitValue();
    }

    HttpResponse<String> get(String path) throws IOException, InterruptedException {
        return HTTP.send(request(path).build(), BodyHandlers.ofString());
    }

    HttpResponse<String> post(String path, String contentType, String body) throws IOException, InterruptedException {
        HttpRequest.Builder post = request(path).header("Content-Type", contentType);
        return HTTP.send(post.POST(BodyPublishers.ofString(body)).build(), BodyHandlers.ofString());
    }

    /** Reads one value from the JSON answer to a GET, which must succeed. */
    <T> T read(String path, String jsonPath, Class<T> type) throws IOException, InterruptedException {
        HttpResponse<String> response = get(path);
        assertThat(response.statusCode())
                .as("GET %s: %s", path, response.body())
                .isEqualTo(200);
        return JsonPath.parse(response.body()).read(jsonPath, type);
    }

    List<Object> readAll(String path, String jsonPath) throws IOException, InterruptedException {
        List<?> values = read(path, jsonPath, List.class);
        return new ArrayList<>(values);
    }

    double meter(String nameAndTags) throws IOException, InterruptedException {
        return read("metrics/" + nameAndTags, "$.measurements[0].value", Double.class);
    }

    private HttpRequest.Builder request(String path) throws IOException {
        awaitOutput("Started \\w+Application");
        String port = PORT.matcher(output()).results().findFirst().orElseThrow().group(1);
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path))
                .timeout(PATIENCE);
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        System.out.print(output());
        Files.delete(output);
    }
}
