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

    /**
     * The abbreviations that the JDK takes for one place, and people for others too. It takes {@code EST} and {@code MST}
     * for places with no daylight saving.
     */
    private static final Map<String, String> AMBIGUOUS = Map.ofEntries(
            Map.entry("ACT", "Australia/Darwin, Australia/Adelaide, America/Rio_Branco"),
            Map.entry("ART", "America/Argentina/Buenos_Aires, Africa/Cairo"),
            Map.entry("AST", "America/Halifax, America/Puerto_Rico, Asia/Riyadh, America/Anchorage"),
            Map.entry("BST", "Europe/London, Asia/Dhaka, Pacific/Bougainville"),
            Map.entry("CST", "America/Chicago, America/Mexico_City, Asia/Shanghai, America/Havana"),
            Map.entry("ECT", "Europe/Paris, America/Guayaquil"),
            Map.entry("EST", "America/New_York, America/Panama, Australia/Sydney"),
            Map.entry("IST", "Asia/Kolkata, Europe/Dublin, Asia/Jerusalem"),
            Map.entry("MIT", "Pacific/Apia, Pacific/Marquesas"),
            Map.entry("MST", "America/Denver, America/Phoenix, Asia/Kuala_Lumpur"),
            Map.entry("NST", "America/St_Johns, Pacific/Auckland"),
            Map.entry("PST", "America/Los_Angeles, Asia/Manila, Pacific/Pitcairn"),
            Map.entry("SST", "Pacific/Pago_Pago, Asia/Singapore, Pacific/Guadalcanal"));

    static {
        ZoneId.getAvailableZoneIds().forEach(id -> REGIONS.put(id, id));
    }

    private Zones() {}

    static ZoneId find(String text) {
        String id = text.strip();
        String meanings = AMBIGUOUS.get(id.toUpperCase(Locale.ROOT));
        if (meanings != null) {
            throw new InvalidCronException(
                    "The time zone '" + id + "' has several meanings.", "Name a region: " + meanings + ".", null);
        }
        return findAsTheJdkDoes(text);
    }

    private static ZoneId findAsTheJdkDoes(String text) {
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
        ZoneId zone = findAsTheJdkDoes(id);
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
