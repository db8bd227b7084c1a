package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** What a task may be called. A given name is checked; a derived one is mended, since nobody chose it. */
public final class TaskNames {

    /** The rule, as the end of a sentence. */
    static final String RULE = "1 to 200 letters, digits, '.', '-' and '_', and neither 'anonymous' nor 'other'";

    private static final Set<String> RESERVED = Set.of(TaskSpec.ANONYMOUS, "other");
    private static final Pattern ALLOWED = Pattern.compile("[A-Za-z0-9._-]{1,200}");
    private static final Pattern NOT_ALLOWED = Pattern.compile("[^A-Za-z0-9._-]");
    private static final Pattern CLASS_AND_METHOD =
            Pattern.compile("([\\p{javaJavaIdentifierPart}.]+)\\.(\\p{javaJavaIdentifierPart}+)");

    private TaskNames() {}

    /**
     * Returns a name that a user gave.
     *
     * @throws IllegalArgumentException if it breaks the rule
     */
    public static String check(String given) {
        if (!isValid(given)) {
            throw new IllegalArgumentException(
                    "'" + Log.oneLine(given) + "' cannot name a task. A name is " + RULE + ".");
        }
        return given;
    }

    /** Derives a name from the way Spring prints a {@code @Scheduled} method, {@code com.example.Report.build}. */
    public static Optional<String> fromDescription(String description) {
        Matcher parts = CLASS_AND_METHOD.matcher(description);
        return parts.matches() ? Optional.of(derive(ownerFor(parts.group(1)), parts.group(2))) : Optional.empty();
    }

    static boolean isValid(String given) {
        return ALLOWED.matcher(given).matches() && !RESERVED.contains(given);
    }

    static String derive(String owner, String method) {
        return mend(owner + "." + method);
    }

    static String mend(String derived) {
        return NOT_ALLOWED.matcher(derived).replaceAll("-");
    }

    static boolean isReserved(String name) {
        return RESERVED.contains(name);
    }

    /** Returns the name that component scanning would give a bean of the class. */
    static String ownerFor(String className) {
        return StringUtils.uncapitalizeAsProperty(ClassUtils.getShortName(className));
    }
}
