/** Worker threads and futures over the delay queue. Not API. */
@NullMarked
package dev.punctual.internal.pool;

import org.jspecify.annotations.NullMarked;
