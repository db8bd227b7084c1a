/** The scheduling health indicator. Not API. */
@NullMarked
package dev.punctual.spring.internal.actuator.health;

import org.jspecify.annotations.NullMarked;
