package dev.punctual.spring.internal.actuator;

import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The page of a list that a request asks for, the part of a name that it searches for, and the order. */
record Pagination(int page, int size, String search, boolean worstFirst) {

    static final int LARGEST = 1_000;

    static Pagination parse(
            @Nullable String page,
            @Nullable String size,
            @Nullable String search,
            @Nullable String sort,
            int defaultSize) {
        if (Arguments.given(sort) != null && !"name".equals(sort) && !"worst".equals(sort)) {
            throw Arguments.refusal("sort", String.valueOf(sort), "name or worst");
        }
        return new Pagination(
                page == null || page.isEmpty() ? 0 : Arguments.integer("page", page, 0, Integer.MAX_VALUE),
                size == null || size.isEmpty() ? defaultSize : Arguments.integer("size", size, 1, LARGEST),
                search == null ? "" : search.toLowerCase(Locale.ROOT),
                "worst".equals(sort));
    }

    boolean finds(String name) {
        return name.toLowerCase(Locale.ROOT).contains(search);
    }

    long offset() {
        return (long) page * size;
    }

    <T> Stream<T> slice(Stream<T> all) {
        return all.skip(offset()).limit(size);
    }
}
