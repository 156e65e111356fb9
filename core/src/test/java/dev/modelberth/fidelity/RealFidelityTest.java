package dev.modelberth.fidelity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.SafetensorsFiles;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.Submission;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** SmolLM2 in the real llama-server. */
@Tag("integration")
class RealFidelityTest {
  @TempDir Path temp;

  /** The release is of a copy whose header gives two layers each other's tensors. */
  @Test
  void rejectsAModelWithTwoLayersSwappedAndSaysSoOnItsRecord() throws Exception {
    Path swapped = Files.createDirectories(temp.resolve("swapped"));
    try (Stream<Path> files = Files.list(RealModel.folder())) {
      for (Path file : files.toList()) {
        Files.copy(file, swapped.resolve(file.getFileName()));
      }
    }
    SafetensorsFiles.swapNames(swapped.resolve("model.safetensors"), "layers.12.", "layers.20.");

    try (RealModel reference = RealModel.serve(temp.resolve("reference"));
        Modelberth berth = Modelberth.open(temp.resolve("home"))) {
      Pipeline pipeline =
          Pipeline.builder("release")
              .upload(Recipe.q8(), ArtifactStore.folder(temp.resolve("store")))
              .deploy(LlamaCpp.builder().threads(1).build())
              .fidelity(reference.endpoint(), check -> check.replies(6).tokensPerReply(5))
              .build();
      Submission submission =
          Submission.of(swapped.toString()).generation(RealModel.GENERATION).build();

      RunResult result = berth.submit(submission, pipeline).await();

      assertThat(result.status()).as(result.cause()).isEqualTo(RunStatus.REJECTED);
      SubmissionRecord record = berth.records().export(result.submissionId());
      assertThat(record.get(RecordField.FIDELITY_VERDICT)).contains("fail");
      assertThat(record.get(RecordField.KL_DIVERGENCE))
          .contains(result.get(Stages.FIDELITY).divergence().value());
    }
  }
}
