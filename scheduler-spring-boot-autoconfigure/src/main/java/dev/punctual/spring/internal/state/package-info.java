/** Opens the state directory for an application context. */
@NullMarked
package dev.punctual.spring.internal.state;

import org.jspecify.annotations.NullMarked;
