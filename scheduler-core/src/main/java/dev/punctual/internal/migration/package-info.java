/** Rewrites what earlier releases stored. It works on text alone, so today's code can change without it. */
@NullMarked
package dev.punctual.internal.migration;

import org.jspecify.annotations.NullMarked;
