package dev.modelberth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.Stages;
import dev.modelberth.chat.Chat;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.testing.CrashPoint;
import dev.modelberth.testing.StageTester;
import dev.modelberth.testing.StandInChat;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the examples as programs, on the real model and llama-server. */
@Tag("integration")
class ExamplesTest {
  private static final String MODEL = RealModel.folder().toString();

  @TempDir Path folder;

  @AfterEach
  void noServerIsLeft() {
    assertThat(Servers.under(folder)).isEmpty();
  }

  @Test
  void quickstartTakesTheModelFromTheHubToPercentilesAndAReply() throws Exception {
    assertThat(Ran.main(Quickstart.class, folder).succeeded())
        .containsSubsequence(
            "upload succeeded",
            "deploy succeeded",
            "stress succeeded",
            "p50",
            "p90",
            "p99",
            "pass: p90",
            "Ada: ")
        .containsPattern("Ada: \\S+ \\S+");
  }

  @Test
  void aCustomStagePassesOrMissesItsGateAndCleansUp() throws Exception {
    assertThat(Ran.main(CustomStage.class, folder, "0.6", MODEL).succeeded())
        .containsSubsequence("Paris", "gate-acme.quiz succeeded", "_v1 is deployed");
    assertThat(Ran.main(CustomStage.class, folder, "1.1", MODEL).succeeded())
        .containsSubsequence("gate-acme.quiz rejected", "_v2 is failed");
    assertThat(folder.resolve(".modelberth")).isDirectoryNotContaining("glob:**.quiz");
  }

  @Test
  void theCustomStageAsksEachQuestionOnceAcrossACrash() {
    List<String> asked = new CopyOnWriteArrayList<>();
    Chat standIn =
        StandInChat.of(
            conversation -> {
              asked.add(conversation.turns().get(0).message());
              return "Paris, I think.";
            });
    try (StageTester tester =
        StageTester.of(CustomStage.quiz())
            .given(Stages.ENDPOINT, Endpoint.of("http://127.0.0.1:1", "unused"))
            .given(Stages.CHAT, standIn)) {
      tester.crash(CrashPoint.afterCheckpoint(2));

      assertThat(tester.run().get(CustomStage.SCORE)).isEqualTo(1 / 3.0);
      assertThat(asked).hasSize(3).doesNotHaveDuplicates();
    }
  }

  @Test
  void stressOfAUrlPassesWhileTheServerRunsAndFailsOnceItIsGone() throws Exception {
    Endpoint endpoint;
    try (RealModel server = RealModel.serve(folder)) {
      endpoint = server.endpoint();

      assertThat(stress(endpoint).succeeded()).contains("12 (0 failed", "pass: ");
      assertThat(folder.resolve("stress.html")).content(UTF_8).contains("<svg");
    }
    Ran gone = stress(endpoint);

    assertThat(gone.exit()).isEqualTo(1);
    assertThat(gone.output()).contains("unreachable");
  }

  private Ran stress(Endpoint endpoint) throws Exception {
    return Ran.main(StressUrl.class, folder, endpoint.url().toString(), endpoint.model());
  }

  @Test
  void aBlendGoesOnWithoutAMember() throws Exception {
    List<String> repliedBy =
        Ran.main(ChatWithBlend.class, folder, MODEL)
            .succeeded()
            .lines()
            .filter(line -> line.contains(", best of "))
            .toList();

    assertThat(repliedBy).hasSize(3).last().asString().endsWith("_v1, best of 1)");
  }

  @Test
  void aLongChatKeepsItsNewestTurns() throws Exception {
    assertThat(Ran.main(FormatChat.class, folder, MODEL).succeeded())
        .containsSubsequence("lighthouse", "step 112", "Mira:", "turns dropped")
        .doesNotContain("step 1.");
  }
}
