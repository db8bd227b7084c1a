/** The delay queue, which has no thread and no clock. Not API. */
@NullMarked
package dev.punctual.internal.queue;

import org.jspecify.annotations.NullMarked;
