/** Says what is wrong and what has been, over every task and key. */
@NullMarked
package dev.punctual.internal.findings;

import org.jspecify.annotations.NullMarked;
