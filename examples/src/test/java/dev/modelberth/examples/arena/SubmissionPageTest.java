package dev.modelberth.examples.arena;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.Modelberth;
import dev.modelberth.fixtures.SampleRecord;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.SubmissionRecord;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SubmissionPageTest {
  @Test
  void showsWhatTheFidelityCheckFound(@TempDir Path home) {
    SubmissionRecord checked =
        SubmissionRecord.parse(SampleRecord.text()).toBuilder()
            .set(RecordField.FIDELITY_VERDICT, "pass")
            .set(RecordField.KL_DIVERGENCE, 0.0312)
            .set(RecordField.KL_DIVERGENCE_LOWER, 0.0251)
            .set(RecordField.KL_DIVERGENCE_UPPER, 0.0388)
            .set(RecordField.TOP_TOKEN_AGREEMENT, 0.91)
            .set(RecordField.TOP_TOKEN_AGREEMENT_LOWER, 0.88)
            .set(RecordField.TOP_TOKEN_AGREEMENT_UPPER, 0.93)
            .build();

    try (Modelberth berth = Modelberth.open(home)) {
      String page = SubmissionPage.render(berth, berth.records().importRecord(checked)).toString();

      assertThat(page)
          .contains(
              "<b>0.0312</b>",
              "0.0251 to 0.0388 from its reference: pass",
              "<b>91%</b>",
              "88% to 93% of tokens");
    }
  }
}
