package dev.punctual.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BlameTest {

    private static final int CROWD = 5_000;

    @Test
    void eachOfACrowdOfVictimsNamesTheLongestOfACrowdOfHolders() {
        Blame<String> blame = new Blame<>();
        for (int start = 0; start < CROWD; start++) {
            blame.take("holder" + start, "", start);
        }

        for (int victim = 0; victim < CROWD; victim++) {
            assertThat(blame.culprits("victim" + victim, 0, 2 * CROWD))
                    .containsExactly("holder0", "holder1", "holder2", "holder3", "holder4");
        }
    }
}
