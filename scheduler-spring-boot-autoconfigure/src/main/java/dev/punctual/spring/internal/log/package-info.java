/** Sends the log where Spring sends its own. Not API. */
@NullMarked
package dev.punctual.spring.internal.log;

import org.jspecify.annotations.NullMarked;
