/** Serves the timeline page. Not API. */
@NullMarked
package dev.punctual.spring.internal.ui;

import org.jspecify.annotations.NullMarked;
