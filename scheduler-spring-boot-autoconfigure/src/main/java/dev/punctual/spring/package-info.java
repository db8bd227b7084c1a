/** Punctual for Spring Boot: the scheduler, its builder and auto-configuration, and the naming and steering of tasks. */
@NullMarked
package dev.punctual.spring;

import org.jspecify.annotations.NullMarked;
