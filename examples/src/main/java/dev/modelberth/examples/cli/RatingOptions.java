package dev.modelberth.examples.cli;

import dev.modelberth.arena.BradleyTerry;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a fit. */
final class RatingOptions {
  @Option(
      names = "--anchor",
      paramLabel = "MODEL=RATING",
      description = "Fix one model's rating. Without an anchor the mean is 1000.")
  private @Nullable String anchor;

  @Option(names = "--control-length", description = "Rate as if replies were equally long.")
  private boolean controlLength;

  /** Empty if neither option was given. */
  Optional<BradleyTerry> method() {
    BradleyTerry.Builder method = BradleyTerry.builder().controlLength(controlLength);
    if (anchor != null) {
      int equals = anchor.lastIndexOf('=');
      try {
        double rating = Double.parseDouble(equals < 1 ? "" : anchor.substring(equals + 1));
        method.anchor(anchor.substring(0, equals).strip(), rating);
      } catch (NumberFormatException e) {
        throw new IllegalArgumentException(
            "'" + anchor + "' is not an anchor. Write a model and its rating: base_v1=1114", e);
      }
    }
    return anchor != null || controlLength ? Optional.of(method.build()) : Optional.empty();
  }
}
