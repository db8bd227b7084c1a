/** The keys under {@code scheduling.}: reading them, and refusing bad ones. Not API. */
@NullMarked
package dev.punctual.spring.internal.config;

import org.jspecify.annotations.NullMarked;
