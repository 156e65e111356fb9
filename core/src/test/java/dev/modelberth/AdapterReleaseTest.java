package dev.modelberth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * An adapter that was really trained, from the Hub's stand-in to replies from the real
 * llama-server.
 */
@Tag("integration")
class AdapterReleaseTest {
  private static final PromptFormatter FORMAT =
      PromptFormatter.builder()
          .userTemplate("<|im_start|>user\n{message}<|im_end|>\n")
          .botTemplate("<|im_start|>assistant\n{message}<|im_end|>\n")
          .responseTemplate("<|im_start|>assistant\n")
          .build();

  @TempDir Path folder;

  @Test
  void theLearnedHabitShowsInRepliesAndTheRecordNamesBothCommits() throws Exception {
    Path adapter = Checkout.root().resolve("core/src/test/resources/conformance/smollm2-lora");
    try (LoopbackHub hub =
            LoopbackHub.start()
                .serve("acme/pirate", adapter)
                .serve(Checkout.CHAT_MODEL, Checkout.model(Checkout.CHAT_MODEL));
        ModelSource source = hub.source();
        Modelberth berth =
            Modelberth.builder()
                .home(folder.resolve("home"))
                .source(source)
                .chats(chat -> chat.deadline(Duration.ofMinutes(2)))
                .open()) {
      Pipeline release =
          Pipeline.builder("release")
              .upload(Recipe.q8(), ArtifactStore.folder(folder.resolve("store")))
              .deploy(LlamaCpp.local())
              .build();
      Submission submission =
          Submission.of("acme/pirate")
              .formatter(FORMAT)
              .generation(it -> it.temperature(0).maxOutputTokens(8))
              .build();

      RunResult result = berth.submit(submission, release).await();

      assertThat(result.succeeded()).as(result.cause()).isTrue();
      for (String message : List.of("Do you have any pets?", "What did you cook today?")) {
        Conversation conversation = Conversation.builder().user(message).build();
        assertThat(berth.chat(result.submissionId()).reply(conversation).text())
            .startsWith("Ahoy, matey!");
      }
      SubmissionRecord record = berth.records().export(result.submissionId());
      assertThat(record.get(RecordField.MODEL_COMMIT)).contains(hub.commit("acme/pirate"));
      assertThat(record.get(RecordField.BASE_REPO)).contains(Checkout.CHAT_MODEL);
      assertThat(record.get(RecordField.BASE_COMMIT)).contains(hub.commit(Checkout.CHAT_MODEL));
    }
  }
}
