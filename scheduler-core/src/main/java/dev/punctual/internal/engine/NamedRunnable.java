package dev.punctual.internal.engine;

/** Work in a pool's queue that can say which task it is for, should it be kept waiting. */
public interface NamedRunnable extends Runnable {

    String taskName();
}
