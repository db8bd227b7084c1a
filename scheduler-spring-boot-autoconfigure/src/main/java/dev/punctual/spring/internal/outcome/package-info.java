/** Follows a method's real work where the call does not show it: {@code @Async}, reactive and ShedLock's methods. */
@NullMarked
package dev.punctual.spring.internal.outcome;

import org.jspecify.annotations.NullMarked;
