package dev.punctual.spring.internal.cron;

import dev.punctual.spring.internal.spelling.Spelling;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.springframework.util.StringUtils;

/** Time zones by id. */
final class Zones {

    /** Spring takes {@code GMT+5:30}, where {@link ZoneId} wants two digits for the hour. */
    private static final Pattern ONE_DIGIT_HOUR = Pattern.compile("([+-])(\\d:?\\d\\d)$");

    private static final Map<String, String> REGIONS = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    static {
        ZoneId.getAvailableZoneIds().forEach(id -> REGIONS.put(id, id));
    }

    private Zones() {}

    static ZoneId find(String text) {
        Crons.checkLength("time zone", text, Crons.LONGEST_ZONE);
        String id = text.strip();
        String region = REGIONS.get(id);
        try {
            return ZoneId.of(region != null ? region : asOffsetOrAbbreviation(id), ZoneId.SHORT_IDS);
        } catch (DateTimeException unknown) {
            throw new InvalidCronException(
                    "There is no time zone '" + id + "'.",
                    "Name a region or an offset such as +02:00. The nearest region is '" + nearest(id) + "'.",
                    unknown);
        }
    }

    static void checkAsSpringDoes(String id) {
        ZoneId zone = find(id);
        try {
            StringUtils.parseTimeZoneString(id);
        } catch (IllegalArgumentException refusal) {
            throw new InvalidCronException(
                    "Spring does not take the time zone '" + id + "' in that form.",
                    "Write '" + TimeZone.getTimeZone(zone).getID() + "'.",
                    refusal);
        }
    }

    private static String asOffsetOrAbbreviation(String id) {
        return ONE_DIGIT_HOUR.matcher(id.toUpperCase(Locale.ROOT)).replaceFirst("$10$2");
    }

    /** People often give the city alone, or under the wrong continent. */
    private static String nearest(String id) {
        List<String> regions = List.copyOf(REGIONS.values());
        List<String> cities = regions.stream().map(Zones::city).toList();
        return Spelling.nearMiss(id, regions)
                .or(() -> Spelling.nearMiss(city(id), cities).map(city -> regions.get(cities.indexOf(city))))
                .or(() -> Spelling.nearest(id, regions))
                .orElseThrow();
    }

    private static String city(String id) {
        return id.substring(id.lastIndexOf('/') + 1);
    }
}
