/** Spring's cron expressions as series of fires. Not API. */
@NullMarked
package dev.punctual.spring.internal.cron;

import org.jspecify.annotations.NullMarked;
