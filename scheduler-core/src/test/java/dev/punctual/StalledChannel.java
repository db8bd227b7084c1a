package dev.punctual;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/**
 * A task that reads a channel whose closing blocks, as that of a stalled download does. An interrupt closes the channel
 * on the interrupting thread, and so blocks until {@link #letClose}.
 */
public final class StalledChannel extends AbstractInterruptibleChannel implements Runnable {

    private final CountDownLatch reading = new CountDownLatch(1);
    private final CountDownLatch closing = new CountDownLatch(1);
    private final CompletableFuture<Void> mayClose = new CompletableFuture<>();

    @Override
    public void run() {
        begin();
        reading.countDown();
        mayClose.join();
        try {
            end(true);
        } catch (IOException closedByInterrupt) {
            throw new UncheckedIOException(closedByInterrupt);
        }
    }

    @Override
    protected void implCloseChannel() {
        closing.countDown();
        mayClose.join();
    }

    public void awaitReading() {
        Waits.await(reading);
    }

    public void awaitClosing() {
        Waits.await(closing);
    }

    public void letClose() {
        mayClose.complete(null);
    }
}
