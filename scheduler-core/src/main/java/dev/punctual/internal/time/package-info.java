/** Clocks and waiting, real or virtual. Not API. */
@NullMarked
package dev.punctual.internal.time;

import org.jspecify.annotations.NullMarked;
