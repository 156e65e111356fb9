package dev.modelberth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.Checkout;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.internal.SubmissionJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DefaultFormatterTest {
  private static final String MISTRAL_LIKE =
      "{% for m in messages %}[INST]{{ m.content }}[/INST]{% endfor %}";
  private static final String CHAT_ML =
      "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant";
  private static final StageKey<Boolean> OWN = StageKey.of("own", Boolean.class);
  private static final Pipeline PIPELINE =
      Pipeline.builder("look")
          .stage(
              Stage.named("look")
                  .produces(OWN)
                  .run(context -> context.get(Stages.SUBMISSION).formatter().usesModelTemplate()))
          .build();

  @TempDir Path home;

  private Submission.Builder model(String template) throws IOException {
    Path folder = Files.createDirectories(home.resolve("model"));
    Files.write(
        folder.resolve("tokenizer.json"),
        Files.readAllBytes(
            Checkout.root()
                .resolve("formatters/src/test/resources/tokenizers/llama3/tokenizer.json")));
    Files.writeString(folder.resolve("config.json"), "{}");
    Files.writeString(folder.resolve("chat_template.jinja"), template);
    return Submission.of(folder.toString());
  }

  @Test
  void anOpenFormatterIsSettledOnceAndSurvivesARepeatedKeyAndARecord() throws IOException {
    try (Modelberth berth = Modelberth.open(home)) {
      Submission open = model(MISTRAL_LIKE).build();
      RunResult first = berth.submit(open, PIPELINE, "key").await();
      String id = first.submissionId();
      model(CHAT_ML);

      assertThat(first.get(OWN)).isTrue();
      assertThat(berth.submissions().redeploy(id, "again").await().get(OWN)).isTrue();
      assertThat(berth.submit(open, PIPELINE, "key").await().submissionId()).isEqualTo(id);
      assertThat(berth.submissions().get(id).submission().stopWords()).isEmpty();
      SubmissionRecord record = SubmissionRecord.parse(berth.records().export(id).toText());
      assertThat(record.get(RecordField.FORMATTER)).hasValue(PromptFormatter.modelTemplate());
    }
  }

  @Test
  void chatMlStaysWhereItIsNamedOrIsTheModelsOwn() throws IOException {
    try (Modelberth berth = Modelberth.open(home)) {
      assertThat(berth.submit(model(CHAT_ML).build(), PIPELINE).await().get(OWN)).isFalse();
      assertThat(
              berth
                  .submit(model(MISTRAL_LIKE).formatter(PromptFormatter.chatMl()).build(), PIPELINE)
                  .await()
                  .get(OWN))
          .isFalse();
    }
  }

  @Test
  void aSubmissionAsStoredByTheFirstReleaseKeepsChatMlAndItsNewline() {
    String stored =
        "{\"repository\":\"a/b\",\"developer\":\"\",\"formatter\":%s,\"generation_params\":%s,\"reward_model\":\"default\",\"labels\":{}}"
            .formatted(PromptFormatter.chatMl().toJson(), GenerationParams.defaults().toJson());

    Submission read =
        SubmissionJson.read(SubmissionJson.settle(stored, PromptFormatter.modelTemplate()));

    assertThat(read.formatter()).isEqualTo(PromptFormatter.chatMl());
    assertThat(read.stopWords()).contains("\n");
  }
}
