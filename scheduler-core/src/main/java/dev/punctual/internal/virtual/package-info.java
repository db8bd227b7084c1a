/** A timebase whose clock jumps. Not API. */
@NullMarked
package dev.punctual.internal.virtual;

import org.jspecify.annotations.NullMarked;
