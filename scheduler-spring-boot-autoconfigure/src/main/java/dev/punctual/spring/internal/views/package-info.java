/** Switches on each view whose library is present. Not API. */
@NullMarked
package dev.punctual.spring.internal.views;

import org.jspecify.annotations.NullMarked;
