package dev.punctual.internal.engine;

import java.util.List;

/** Where a run is: the name of its thread, and that thread's stack within the bounds of {@link Failures}. */
public record RunLocation(String thread, List<String> stack) {}
