package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.Environment;

/**
 * Finds the characters that look like a space, or like nothing, and come with text pasted from a web page. YAML takes them
 * for letters, so one in a key, in its indentation or after its colon can move or swallow settings.
 */
final class InvisibleCharacters {

    private static final String INVISIBLE = "([\\p{Z}\\p{Cf}&&[^ ]])";
    private static final Pattern IN_KEY = Pattern.compile(INVISIBLE);
    private static final Pattern AFTER_COLON = Pattern.compile("^[\\w.-]+:" + INVISIBLE);

    private InvisibleCharacters() {}

    static List<String> warnings(Environment environment) {
        List<String> warnings = new ArrayList<>();
        for (var source : ((ConfigurableEnvironment) environment).getPropertySources()) {
            boolean isOurs = false;
            for (String key :
                    source instanceof EnumerablePropertySource<?> listed ? listed.getPropertyNames() : new String[0]) {
                Matcher inKey = IN_KEY.matcher(key);
                // A line indented with such characters is no longer under the key above it.
                isOurs = (isOurs && inKey.lookingAt())
                        || Spelling.uniform(key.split("[.:]", 2)[0]).equals("scheduling");
                Matcher found =
                        !isOurs || inKey.find(0) ? inKey : AFTER_COLON.matcher(String.valueOf(source.getProperty(key)));
                if (isOurs && found.find(0)) {
                    int character = found.group(1).codePointAt(0);
                    String code = String.format("U+%04X", character);
                    warnings.add(new Value(
                                            key.replace(found.group(1), "<" + code + ">"),
                                            "",
                                            OriginLookup.getOrigin(source, key))
                                    .place()
                            + " may have no effect: it is written with the character " + code + " ("
                            + Character.getName(character)
                            + "). Remove that, or type a plain space in its place.");
                }
            }
        }
        return warnings;
    }
}
