/** Keyed schedules: finding the methods, checking what is put, and node scope. Not API. */
@NullMarked
package dev.punctual.spring.internal.keyed;

import org.jspecify.annotations.NullMarked;
