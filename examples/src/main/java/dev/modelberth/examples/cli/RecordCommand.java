package dev.modelberth.examples.cli;

import dev.modelberth.record.SubmissionRecord;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "record", description = "Read a submission record, and recompute its figures.")
final class RecordCommand extends Subcommand {
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Parameters(paramLabel = "FILE", description = "A record, as text or JSON.")
  private Path file;

  @Override
  public Integer call() {
    SubmissionRecord record = SubmissionRecord.read(file);
    if (json()) {
      print(RecordView.json(record));
    } else {
      out().print(RecordView.summary(record));
    }
    return Exit.OK;
  }
}
