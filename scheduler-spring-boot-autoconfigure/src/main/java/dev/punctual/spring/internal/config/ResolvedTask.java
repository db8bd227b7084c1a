package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import java.time.Duration;

/** What is in force for a task once its settings are laid over its declaration. */
public record ResolvedTask(Schedule schedule, Duration initialDelay, TaskSettings settings) {}
