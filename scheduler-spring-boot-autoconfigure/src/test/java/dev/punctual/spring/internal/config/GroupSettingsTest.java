package dev.punctual.spring.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.punctual.internal.rules.TaskSettings.GroupName;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.mock.env.MockEnvironment;

/** Names of groups and their limits, as people type them. */
class GroupSettingsTest {

    private static final String LIMIT = "scheduling.groups.ledger.limit";
    private static final String IN_LEDGER = "scheduling.tasks.post.group=ledger";

    @ParameterizedTest
    @ValueSource(strings = {"general-ledger", "generalLedger", "GENERAL_LEDGER", " general-ledger\u00a0", "${name}"})
    void eachSpellingNamesTheSameGroup(String typed) {
        TaskSettingsSource source = Sources.with(
                "name=General-Ledger",
                "scheduling.groups.general-ledger.limit=3",
                "scheduling.tasks.post.group=general-ledger",
                "scheduling.tasks.close.group=" + typed);

        assertThat(groupOf(source, "post")).isEqualTo(groupOf(source, "close"));
        assertThat(groupOf(source, "close")).hasToString("general-ledger").returns(3, GroupName::limit);
        assertThat(Logged.warningsDuring(source::reportUnused)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "scheduling.groups.rate-limit.limit= 3 ",
                "scheduling.groups.rateLimit.Limit=+3",
                "scheduling.groups.rate_limit.limit=03",
                "scheduling.groups[rate-limit].limit=3",
                "SCHEDULING_GROUPS_RATE_LIMIT_LIMIT=3",
                "SCHEDULING_GROUPS_RATELIMIT_LIMIT=3"
            })
    void eachSpellingSetsTheLimit(String pair) {
        TaskSettingsSource source = Sources.with("scheduling.tasks.post.group=rate-limit", pair);

        assertThat(groupOf(source, "post").limit()).isEqualTo(3);
        assertThat(Logged.warningsDuring(source::reportUnused)).isEmpty();
    }

    @Test
    void aBlankLimitIsOneAndNoneLeavesTheDefaultGroup() {
        TaskSettingsSource source =
                Sources.with("scheduling.defaults.group=ledger", "scheduling.tasks.free.group=None", LIMIT + "= ");

        assertThat(groupOf(source, "post").limit()).isOne();
        assertThat(groupOf(source, "free")).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1", "1001", "two", "1.5", "1,000", "none", "\"2\"", "99999999999"})
    void aBadLimitIsRefusedWithItsKeyAndTheRange(String limit) {
        assertThatExceptionOfType(InvalidSettingException.class)
                .isThrownBy(() -> groupOf(Sources.with(IN_LEDGER, LIMIT + "=" + limit), "post"))
                .withMessageContainingAll(LIMIT, "is '" + limit + "'", "from 1 to 1,000");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ledger, bank", "general ledger", "ledger.eu", "\"ledger\"", "-", "${missing}"})
    void aBadNameIsRefusedWithItsKey(String name) {
        assertThatExceptionOfType(InvalidSettingException.class)
                .isThrownBy(() -> groupOf(Sources.with("scheduling.tasks.post.group=" + name), "post"))
                .withMessageContainingAll("scheduling.tasks.post.group", "That cannot name a group");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            scheduling.groups.ledger=2       | Did you mean scheduling.groups.ledger.limit?
            scheduling.groups.ledger.limt=2  | Did you mean scheduling.groups.ledger.limit?
            scheduling.group.ledger.limit=2  | Did you mean scheduling.groups.ledger.limit?
            SCHEDULING_GROUPS_LEDGER_SIZE=2  | Did you mean scheduling.groups.ledger.limit?
            scheduling.groups.legder.limit=2 | The nearest name is 'ledger'
            scheduling.defaults.group=legder | the groups 'ledger' and 'legder', which share no limit
            """)
    void aSlipIsWarnedOf(String pair, String warning) {
        assertThat(warningsWith(pair)).singleElement().asString().contains(warning);
    }

    @Test
    void neitherAnApplicationsOwnKeyNorLikeNamesWithLimitsAreWarnedOf() {
        assertThat(warningsWith("scheduling.groups.admins.members=ann")).isEmpty();
        assertThat(warningsWith("scheduling.defaults.group=ledger2", LIMIT + "=1", "scheduling.groups.ledger2.limit=1"))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {IN_LEDGER, "scheduling.defaults.group=ledger"})
    void aRefreshKeepsTheOldLimitInPlaceOfABadOneAndAppliesTheOtherChanges(String membership) {
        MockEnvironment environment = Environments.with(membership).withProperty(LIMIT, "2");
        TaskSettingsSource source =
                new TaskSettingsSource(environment, new DefaultListableBeanFactory(), () -> Sources.CLOCK_ZONE);
        groupOf(source, "post");

        environment.withProperty(LIMIT, "0").withProperty("scheduling.tasks.post.timeout", "5m");
        assertThat(Logged.warningsDuring(() -> Sources.reload(source, "post")))
                .singleElement()
                .asString()
                .contains(LIMIT, "The old value stays");
        assertThat(groupOf(source, "post").limit()).isEqualTo(2);
        assertThat(Sources.resolve(source, "post").settings().timeout()).hasMinutes(5);

        environment.setProperty(LIMIT, "3");
        Sources.reload(source, "post");
        assertThat(groupOf(source, "post").limit()).isEqualTo(3);
    }

    private static List<String> warningsWith(String... pairs) {
        TaskSettingsSource source = Sources.with(
                Stream.concat(Stream.of(IN_LEDGER), Stream.of(pairs)).toArray(String[]::new));
        groupOf(source, "post");
        groupOf(source, "other");
        return Logged.warningsDuring(source::reportUnused);
    }

    private static GroupName groupOf(TaskSettingsSource source, String task) {
        return Sources.resolve(source, task).settings().group();
    }
}
