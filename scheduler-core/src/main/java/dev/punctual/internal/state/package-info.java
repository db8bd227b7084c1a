/** The state directory: a file for each node task, which carries it from one start to the next. */
@NullMarked
package dev.punctual.internal.state;

import org.jspecify.annotations.NullMarked;
