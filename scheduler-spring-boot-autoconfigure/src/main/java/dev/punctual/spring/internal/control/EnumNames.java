package dev.punctual.spring.internal.control;

import java.util.Locale;

/** Spells constants as properties do, for tags and JSON. */
public final class EnumNames {

    private EnumNames() {}

    /** Turns {@code FIRE_ONCE} into {@code fire-once}. */
    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
