package dev.punctual.internal.rules;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** What can be said of a component of a record of settings. Binding, storing and watching all go by these marks. */
public final class Setting {

    private Setting() {}

    /** On a number: its largest value. The smallest is 1. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface AtMost {
        int value();
    }

    /** On a duration that cannot be zero. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface AboveZero {}

    /** On a setting that takes {@code none}, with which a task opts out of a default. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface OrNone {}

    /** On a setting that decides which fires run. It is stored with the task, and holds for all replicas. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface Agreed {}

    /** On a setting that has no effect on a scheduler that is not Punctual's. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface NeedsOwnQueue {}
}
