/** The forecast's endpoint and warning. Not API. */
@NullMarked
package dev.punctual.spring.internal.forecast;

import org.jspecify.annotations.NullMarked;
