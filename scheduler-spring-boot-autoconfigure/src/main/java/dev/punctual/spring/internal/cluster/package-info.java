/** Sets cluster scope up in an application context. Not API. */
@NullMarked
package dev.punctual.spring.internal.cluster;

import org.jspecify.annotations.NullMarked;
