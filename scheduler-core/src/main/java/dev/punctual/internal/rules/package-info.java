/** What runs next and what the ledger says, with no thread and no clock. Not API. */
@NullMarked
package dev.punctual.internal.rules;

import org.jspecify.annotations.NullMarked;
