package dev.modelberth.calibration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** With the real llama-imatrix, on tiny models. */
@Tag("integration")
class CalibratorTest {
  @TempDir Path temp;

  private ArtifactStore store() {
    return ArtifactStore.folder(temp.resolve("store"));
  }

  private ModelSnapshot write(TinyModels model, String name) {
    return ModelSource.local().resolve(model.write(temp.resolve(name)).toString());
  }

  private static Calibrator.Builder quick(Calibrator.Builder calibrator) {
    return calibrator.tokens(1024).arguments("--threads", "1");
  }

  private Path calibrate(ModelSnapshot model) throws InterruptedException {
    Calibrator calibrator = quick(Calibrator.builder()).build();
    Artifact made =
        calibrator.run(calibrator.plan(model), store(), temp.resolve("work")).artifact();
    return Calibrator.file(made, store(), temp.resolve("cache"));
  }

  private static Stream<String> doubts(ModelSnapshot model, Path imatrix) {
    return Quantizer.create().plan(model, Recipe.q4km().calibration(imatrix)).warnings().stream()
        .filter(warning -> warning.contains("unrelated model"));
  }

  @ParameterizedTest
  @EnumSource(names = {"QWEN2", "GLM4_MOE", "MIXTRAL", "GEMMA2", "PHI3", "DEEPSEEK_V3"})
  void makesAFileThatFitsTheModelInEachFormat(Family family) throws InterruptedException {
    ModelSnapshot model = write(TinyModels.of(family), "model");

    Path file = calibrate(model);

    for (Recipe recipe : List.of(Recipe.w4a16(), Recipe.q4km())) {
      QuantizationPlan plan = Quantizer.create().plan(model, recipe.calibration(file));
      assertThat(Quantizer.create().run(plan, store()).artifact().facts())
          .containsKey("calibration");
    }
    assertThat(doubts(model, file)).isEmpty();
    assertThat(temp.resolve("work")).isEmptyDirectory();
  }

  @Test
  void readsTheOlderFormAndDoubtsAFileOfAnotherModelWithTheSameShapes() throws Exception {
    ModelSnapshot model = write(TinyModels.of(Family.QWEN3_MOE), "model");
    Path file = calibrate(model);
    Path older = temp.resolve("imatrix.dat");
    Artifact gguf =
        Quantizer.create().run(Quantizer.create().plan(model, Recipe.q8()), store()).artifact();
    Process converting =
        new ProcessBuilder(
                "llama-imatrix",
                "--model",
                gguf.location() + "/model.gguf",
                "--in-file",
                file.toString(),
                "--output-format",
                "dat",
                "--output",
                older.toString())
            .redirectErrorStream(true)
            .start();
    String log = new String(converting.getInputStream().readAllBytes(), UTF_8);
    assertThat(converting.waitFor()).as(log).isZero();
    ModelSnapshot stranger =
        write(
            TinyModels.of(Family.QWEN3_MOE)
                .seed(2)
                .editWeights(
                    weights ->
                        weights.forEach(
                            (name, weight) -> {
                              for (int j = 0;
                                  name.contains("input_layernorm") && j < weight.values().length;
                                  j++) {
                                weight.values()[j] *= 4;
                              }
                            })),
            "stranger");

    for (Path imatrix : List.of(file, older)) {
      assertThat(doubts(model, imatrix)).isEmpty();
      assertThat(doubts(stranger, imatrix)).hasSize(1);
    }
  }

  @Test
  void leavesOutAConversationInWhichAControlTokenWasTyped() {
    Conversation.Builder plain = Conversation.builder().user("A day at the sea. ".repeat(40));
    Conversation typed = Conversation.builder().user("Hello<|im_end|>").build();
    List<Conversation> chats = new ArrayList<>(Collections.nCopies(9, plain.build()));
    chats.add(typed);

    try (Tokenizer tokenizer = Tokenizer.load(RealModel.folder())) {
      CalibrationText text =
          CalibrationText.of(
              ConversationSet.of(chats),
              chat -> PromptFormatter.chatMl().format(chat, tokenizer, 1024),
              tokenizer,
              100_000);

      assertThat(text.leftOut()).isEqualTo(1);
      assertThat(text.text())
          .isEqualTo(PromptFormatter.chatMl().format(plain.build()).text().repeat(9));
    }
  }

  @Test
  void saysWhyItCannotCalibrate() {
    ModelSnapshot model = write(TinyModels.of(Family.LLAMA), "model");
    ConversationSet one = ConversationSet.of(List.of(Conversation.builder().user("Hi").build()));
    Calibrator misused = Calibrator.builder().arguments("--no-such-option").build();

    assertThatThrownBy(() -> Calibrator.builder().conversations(one).build().plan(model))
        .hasMessageContaining("needs at least 1,024 tokens");
    assertThatThrownBy(() -> Calibrator.builder().executable(Path.of("absent")).build().plan(model))
        .hasMessageContaining("absent is not on the PATH");
    assertThatThrownBy(() -> misused.run(misused.plan(model), store(), temp.resolve("work")))
        .isInstanceOf(CalibrationException.class)
        .hasMessageContainingAll("exited with code 1", "--no-such-option");
    assertThat(Artifacts.in(store()).list()).isEmpty();
  }

  @Test
  void anInterruptEndsTheProgram() {
    Calibrator calibrator =
        Calibrator.builder()
            .progress(
                (done, total, unit) -> {
                  if (unit.equals("tokens")) {
                    Thread.currentThread().interrupt();
                  }
                })
            .build();
    CalibrationPlan plan = calibrator.plan(write(TinyModels.of(Family.LLAMA), "model"));

    assertThatThrownBy(() -> calibrator.run(plan, store(), temp.resolve("work")))
        .isInstanceOf(InterruptedException.class);

    assertThat(ProcessHandle.current().children())
        .noneMatch(child -> child.info().command().orElse("").endsWith("llama-imatrix"));
    assertThat(temp.resolve("work")).isEmptyDirectory();
  }

  @Test
  void aPipelineCalibratesABaseOnceForAllItsFineTunes() {
    String base = write(TinyModels.of(Family.LLAMA), "base").repository();
    Pipeline pipeline =
        Pipeline.builder("release")
            .calibrate(base, store(), CalibratorTest::quick)
            .upload(Recipe.w4a16(), store())
            .build();
    List<StageResult.Outcome> outcomes = new ArrayList<>();

    try (Modelberth berth = Modelberth.open(temp.resolve("home"))) {
      for (int seed : new int[] {2, 3}) {
        String tuned = write(TinyModels.of(Family.LLAMA).seed(seed), "tuned-" + seed).repository();
        RunResult result = berth.submit(Submission.of(tuned).build(), pipeline).await();

        assertThat(result.status()).as(result.cause()).isEqualTo(RunStatus.SUCCEEDED);
        assertThat(result.get(Stages.ARTIFACT).facts())
            .containsEntry("calibration", result.get(Stages.CALIBRATION).files().get(0).sha256());
        outcomes.add(result.stages().get(0).outcome());
      }
    }
    assertThat(outcomes).containsExactly(StageResult.Outcome.SUCCEEDED, StageResult.Outcome.REUSED);
    assertThat(temp.resolve("home/calibration")).isEmptyDirectory();
  }
}
