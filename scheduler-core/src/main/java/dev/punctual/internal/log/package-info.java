/** Logging that cannot hurt its caller. Not API. */
@NullMarked
package dev.punctual.internal.log;

import org.jspecify.annotations.NullMarked;
