/** Reads and steers tasks by name, for code and for endpoints. Not API. */
@NullMarked
package dev.punctual.spring.internal.control;

import org.jspecify.annotations.NullMarked;
