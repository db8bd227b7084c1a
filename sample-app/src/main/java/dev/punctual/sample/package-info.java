/** An application whose slow report starves its heartbeat. Each Spring profile cures that in another way. */
@NullMarked
package dev.punctual.sample;

import org.jspecify.annotations.NullMarked;
