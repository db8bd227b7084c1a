/** Serves the timeline page. Not API. */
@NullMarked
package dev.punctual.spring.internal.actuator.page;

import org.jspecify.annotations.NullMarked;
