/** Finds what a misspelt word was meant to be. Not API. */
@NullMarked
package dev.punctual.spring.internal.spelling;

import org.jspecify.annotations.NullMarked;
