package com.example.consumer;

import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** Stops in the first phase of a shutdown: after the close event, and before the wait for running tasks. */
@Component
class ShutdownReporter implements SmartLifecycle {

    private volatile boolean running;

    @Override
    public void start() {
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        System.out.println("shutting down");
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
