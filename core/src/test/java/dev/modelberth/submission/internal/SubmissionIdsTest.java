package dev.modelberth.submission.internal;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubmissionIdsTest {
  private static String id(String repository, int version) {
    return SubmissionIds.of(SubmissionIds.nameOf(repository), version);
  }

  /** The shapes are those of the platform's records. Its hash is not published. */
  @ParameterizedTest
  @CsvSource({
    "tavern/capitanito__53-1600, 22, tavern-capitanito-53-1600_v22",
    "ChaiML/pony-v3a-g47-lr1e5ep1r64b32, 4, chaiml-pony-v3a-g47-lr1_\\d{5}_v4",
    "ChaiML/Mr-Oikawa-Tooru_Oikawa-tooru-rival-mod250715142639_sft, 1, chaiml-mr-oikawa-tooru-_\\d{5}_v1",
    "/home/me/runs/Step.400/, 3, step-400_v3",
    "模型, 1, model_v1"
  })
  void followsThePublishedIds(String repository, int version, String expected) {
    assertThat(id(repository, version)).matches(expected);
  }

  @Test
  void namesThatDifferOnlyPastTheCutGetOtherIds() {
    assertThat(id("acme/a-very-long-name-of-a-model-1", 1))
        .isNotEqualTo(id("acme/a-very-long-name-of-a-model-2", 1));
  }

  @Property(seed = "1", tries = 300)
  void isAlwaysShortLowerCaseAndFreeOfDots(
      @ForAll String repository, @ForAll @IntRange(min = 1) int version) {
    assertThat(id(repository, version))
        .hasSizeLessThanOrEqualTo(32)
        .matches("[a-z0-9][a-z0-9_-]*_v" + version);
  }
}
