package dev.modelberth.internal.serving;

import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.pipeline.Values;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.Submission;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Settles the formatter of a submission that names none. */
final class DefaultFormatter {
  private static final Logger LOG = LoggerFactory.getLogger(DefaultFormatter.class);

  private DefaultFormatter() {}

  /**
   * The submission with a formatter. One that was open is stored, unless another host was first.
   */
  static Submission settle(
      SubmissionStore submissions, String id, Submission submission, Tokenizer tokenizer) {
    return submission.namesFormatter()
        ? submission
        : submissions.settleFormatter(id, PromptFormatter.usualFor(tokenizer));
  }

  /**
   * The tokenizer, if the formatter is open and the model can be read. Many stages need no model,
   * so a failure is left to those that do.
   */
  static Optional<Tokenizer> tokenizerIfOpen(Submission submission, Values values) {
    try {
      return submission.namesFormatter() ? Optional.empty() : values.find(StageKeys.TOKENIZER);
    } catch (DatabaseException e) {
      throw e;
    } catch (RuntimeException e) {
      LOG.debug("The formatter of {} stays open", submission, e);
      return Optional.empty();
    }
  }
}
