package dev.punctual.spring.internal.control;

import org.jspecify.annotations.Nullable;

/**
 * Who asks for an action.
 *
 * @param user null if nobody is signed in
 * @param channel such as {@code over HTTP}
 */
public record Asker(@Nullable String user, String channel) {

    public static final Asker CODE = new Asker(null, "from code");
    public static final Asker JMX = new Asker(null, "over JMX");

    public static Asker overHttp(@Nullable String user) {
        return new Asker(user, "over HTTP");
    }

    /** Returns the words that are kept with the task. */
    String by() {
        return user == null ? channel : user + " " + channel;
    }

    /** Returns the words that follow "as asked" in the log. */
    String inTheLog() {
        return user == null ? channel : "by '" + user + "' " + channel;
    }
}
