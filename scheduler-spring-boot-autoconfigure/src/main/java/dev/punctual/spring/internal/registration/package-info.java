/** Takes Spring's annotations, triggers and calls in, and hands tasks to the engine. Not API. */
@NullMarked
package dev.punctual.spring.internal.registration;

import org.jspecify.annotations.NullMarked;
