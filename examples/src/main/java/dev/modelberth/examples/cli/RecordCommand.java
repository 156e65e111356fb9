package dev.modelberth.examples.cli;

import dev.modelberth.record.SubmissionRecord;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "record", description = "Read a submission record, and recompute its figures.")
final class RecordCommand extends Subcommand {
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Parameters(paramLabel = "FILE", description = "A record, as text or JSON.")
  private Path file;

  @Option(names = "--import", description = "Also store it as a submission.")
  private boolean store;

  @Override
  public Integer call() {
    SubmissionRecord record = SubmissionRecord.read(file);
    if (store) {
      try (Home home = Home.open(this)) {
        err().println("Imported " + home.berth().records().importRecord(record) + ".");
      }
    }
    if (json()) {
      print(RecordView.json(record));
    } else {
      out().print(new RecordView(record).fields().stages().statusChanges().figures());
    }
    return Exit.OK;
  }
}
