package dev.punctual.spring.internal.control;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Who asks for an action.
 *
 * @param user gives null if nobody is signed in. It is asked on the thread that acts
 * @param channel such as {@code over HTTP}
 */
public record Asker(Supplier<@Nullable String> user, String channel) {

    public static final Asker CODE = new Asker(SignedInUser::name, "from code");
    public static final Asker JMX = new Asker(SignedInUser::name, "over JMX");

    public static Asker overHttp(@Nullable String user) {
        return new Asker(() -> user, "over HTTP");
    }

    /** Returns the words that are kept with the task. */
    String by() {
        String name = user.get();
        return name == null ? channel : name + " " + channel;
    }

    /** Returns the words that follow "as asked" in the log. */
    String inTheLog() {
        String name = user.get();
        return name == null ? channel : "by '" + name + "' " + channel;
    }
}
