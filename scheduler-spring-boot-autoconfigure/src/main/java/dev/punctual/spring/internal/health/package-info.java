/** The scheduling health indicator. Not API. */
@NullMarked
package dev.punctual.spring.internal.health;

import org.jspecify.annotations.NullMarked;
