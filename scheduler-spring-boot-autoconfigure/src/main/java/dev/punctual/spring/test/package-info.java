/** Runs a Spring test's scheduled tasks on virtual time. */
@NullMarked
package dev.punctual.spring.test;

import org.jspecify.annotations.NullMarked;
