/** Plays the coming fires forward on the real queue and task rules, running nothing. Not API. */
@NullMarked
package dev.punctual.internal.forecast;

import org.jspecify.annotations.NullMarked;
