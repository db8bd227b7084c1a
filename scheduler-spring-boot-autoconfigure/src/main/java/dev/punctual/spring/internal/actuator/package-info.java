/** The scheduling endpoint, over HTTP and JMX. Not API. */
@NullMarked
package dev.punctual.spring.internal.actuator;

import org.jspecify.annotations.NullMarked;
