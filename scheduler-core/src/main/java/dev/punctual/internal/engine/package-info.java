/** Drives the task rules on a pool of workers. Not API. */
@NullMarked
package dev.punctual.internal.engine;

import org.jspecify.annotations.NullMarked;
