package dev.punctual.spring.recipes;

import dev.punctual.spring.TaskOptions;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

@Retention(RetentionPolicy.RUNTIME)
@TaskOptions(timeout = "${jobs.timeout:30s}", retryMaxAttempts = "3")
@interface Resilient {}
