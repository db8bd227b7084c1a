package dev.punctual.spring.recipes;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;

/** One section of {@code docs/recipes.md}, from which the tests take its settings and commands. */
public record Recipe(String text) {

    static final Recipe PAGE = new Recipe(read(Path.of("../docs/recipes.md")));

    public static Recipe titled(String title) {
        return Stream.of(PAGE.text.split("(?m)^##+ "))
                .filter(section -> section.startsWith(title + "\n"))
                .map(Recipe::new)
                .findFirst()
                .orElseThrow();
    }

    static String read(Path file) {
        try {
            return Files.readString(file).replace("\r\n", "\n");
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    List<String> blocks(String language) {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(text)
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    /** Returns the first block of YAML. */
    String yaml() {
        return blocks("yaml").get(0);
    }

    public PropertySource<?> settings() {
        return load(yaml());
    }

    static PropertySource<?> load(String yaml) {
        try {
            return new YamlPropertySourceLoader()
                    .load(yaml, new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8)))
                    .get(0);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
