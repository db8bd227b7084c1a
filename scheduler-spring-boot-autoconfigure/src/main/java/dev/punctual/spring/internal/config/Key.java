package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;

/**
 * A key under {@code scheduling.} that some property source holds, ours or the application's.
 *
 * @param words the parts between the dots, after {@code scheduling}, as they were written
 * @param isVariable whether it is an environment variable, whose underscores stand for dots and dashes alike
 */
record Key(List<String> words, boolean isVariable, Value value) {

    /** Splits a name into words, also at the dots within brackets. */
    static List<String> wordsOf(ConfigurationPropertyName name) {
        List<String> words = new ArrayList<>();
        for (int index = 0; index < name.getNumberOfElements(); index++) {
            words.addAll(List.of(name.getElement(index, Form.ORIGINAL).split("\\.")));
        }
        return words;
    }

    /** Says whether the key lies below {@code scheduling.<section>}. */
    boolean isUnder(String section) {
        return words.size() > 1 && Spelling.uniform(words.get(0)).equals(section);
    }

    /**
     * Says whether these words spell a name. The letters and the dots must agree, as in Boot, which takes {@code
     * pool.maxSize} for {@code pool.max-size} but not {@code pool-size} for {@code pool.size}. A variable has no dots.
     */
    boolean spells(int firstWord, int endWord, String name) {
        String written = between(firstWord, endWord);
        return isVariable
                ? Spelling.uniform(written).equals(Spelling.uniform(name))
                : uniformWords(written).equals(uniformWords(name));
    }

    /** Returns the words from this one on, joined by dots. */
    String from(int word) {
        return between(word, words.size());
    }

    String between(int firstWord, int endWord) {
        return String.join(".", words.subList(firstWord, endWord));
    }

    private static List<String> uniformWords(String name) {
        return Arrays.stream(name.split("\\."))
                .map(Spelling::uniform)
                .filter(word -> !word.isEmpty())
                .toList();
    }
}
