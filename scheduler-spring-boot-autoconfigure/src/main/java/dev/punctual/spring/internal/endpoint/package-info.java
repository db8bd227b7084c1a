/** The scheduling endpoint, over HTTP and JMX. Not API. */
@NullMarked
package dev.punctual.spring.internal.endpoint;

import org.jspecify.annotations.NullMarked;
