package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.recipes.Recipe;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Runs the recipe's own hook, with {@code sh} and {@code curl}, against a replica that is in a run. */
@DisabledOnOs(OS.WINDOWS)
class PreStopRecipeTest {

    private static final String SCRIPT = "spec.containers[0].lifecycle.preStop.exec.command[2]";

    @Test
    void theHookDrainsAndEndsOnceTheRunHas() throws Exception {
        try (Deployment deployment = new Deployment(1, "cluster")) {
            App pod = deployment.holdARun();
            Process hook = startHook(pod);
            try {
                BufferedReader trace = hook.inputReader();
                assertThat(trace.lines().anyMatch(line -> line.contains("sleep")))
                        .as("the hook waits")
                        .isTrue();
                assertThat(pod.get("scheduling").text("/draining")).isEqualTo("true");

                deployment.releaseTheRun();

                assertThat(hook.waitFor(1, TimeUnit.MINUTES)).isTrue();
                assertThat(hook.exitValue()).isZero();
            } finally {
                hook.destroy();
            }
        }
    }

    /** The shell prints each command as it runs it. */
    private static Process startHook(App pod) throws IOException {
        String script = Recipe.titled("Drain a pod before Kubernetes stops it")
                .settings()
                .getProperty(SCRIPT)
                .toString();
        ProcessBuilder hook = new ProcessBuilder(
                Programs.find("sh").getPath(),
                "-xc",
                script.replace("localhost:8080", pod.address("").getAuthority()));
        hook.environment().put("no_proxy", "127.0.0.1");
        return hook.redirectErrorStream(true).start();
    }
}
