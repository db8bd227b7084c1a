/** The names of tasks. Not API. */
@NullMarked
package dev.punctual.spring.internal.naming;

import org.jspecify.annotations.NullMarked;
