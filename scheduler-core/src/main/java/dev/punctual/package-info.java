/** An exact {@link java.util.concurrent.ScheduledExecutorService}, and virtual time to test it with. */
@NullMarked
package dev.punctual;

import org.jspecify.annotations.NullMarked;
