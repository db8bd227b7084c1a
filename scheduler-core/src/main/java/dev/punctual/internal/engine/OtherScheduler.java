package dev.punctual.internal.engine;

import java.util.concurrent.Executor;
import java.util.function.IntSupplier;

/**
 * A scheduler that is not Punctual's, whose tasks are watched.
 *
 * @param name of its bean
 * @param threads the most runs that it makes at once
 * @param manualRuns hands a run that an operator has asked for to its threads
 */
public record OtherScheduler(String name, IntSupplier threads, Executor manualRuns) {}
