/** Micrometer's view of the engine. Not API. */
@NullMarked
package dev.punctual.spring.internal.metrics;

import org.jspecify.annotations.NullMarked;
