/** The tables of cluster scope, and the statements on them. Not API. */
@NullMarked
package dev.punctual.spring.internal.cluster.store;

import org.jspecify.annotations.NullMarked;
