package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecipeTest {
  @Test
  void isNamedInAnyCaseAndWithEitherSeparator() {
    assertThat(Recipe.named("Q4-K-M")).isEqualTo(Recipe.q4km());
    assertThat(Recipe.named(" as_is ")).isEqualTo(Recipe.asIs());
    assertThat(Recipe.names())
        .containsExactly("w4a16", "w8a16", "fp8", "bf16", "q8_0", "q4_0", "q4_k_m", "as-is");
  }

  @Test
  void survivesJsonWithEveryOption() {
    Recipe recipe =
        Recipe.w4a16().groupSize(32).signedScale(false).shardSize(5L << 30).preferExisting(true);

    assertThat(Recipe.parse(recipe.toJson())).isEqualTo(recipe).isNotEqualTo(recipe.folding(false));
    assertThat(Recipe.names())
        .map(Recipe::named)
        .allMatch(plain -> Recipe.parse(plain.toJson()).equals(plain));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"name": "q5"}                        | No recipe is named 'q5'. Use one of: w4a16,
          {"name": "w4a16", "version": 2}       | has version 2
          {"name": "w4a16", "group_size": 48}   | 32, 64 or 128, not 48
          {"name": "w4a16", "group_size": "64"} | group_size can't be "64"
          {"name": "w4a16", "groupsize": 64}    | no option 'groupsize'
          {"name": "q8_0", "group_size": 64}    | applies to w4a16 and w8a16, not to q8_0
          {"name": "fp8", "shard_size": 0}      | must be positive
          {"name":                              | not JSON
          """)
  void refusesWhatItCannotDo(String json, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Recipe.parse(json))
        .withMessageContaining(message);
  }
}
