package dev.modelberth;

import static dev.modelberth.rig.StandIns.key;
import static dev.modelberth.rig.StandIns.stage;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.Codec;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.WiringException;
import dev.modelberth.stress.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PipelineBuilderTest {
  private static Stage<String> needing(String name, StageKey<?> need) {
    return Stage.named(name).needs(need).produces(key(name)).run(context -> name);
  }

  private static Stage<String> plain(String name) {
    return stage(name).run(context -> name);
  }

  @Test
  void listsEveryWiringFaultAtOnce() {
    Pipeline.Builder builder =
        Pipeline.builder("release")
            .stage(needing("early", key("late")))
            .stage(plain("late"))
            .stage(plain("late"))
            .stage(needing("versioned", key("early").withVersion(2)))
            .deploy(LlamaCpp.local())
            .remove("uplaod")
            .followUp(FollowUp.of(needing("after", key("nothing"))));

    assertThat(catchThrowableOfType(WiringException.class, builder::build).faults())
        .containsExactly(
            "There is no stage named uplaod among [early, late, late, versioned, deploy].",
            "early needs late, which late produces only later.",
            "Two stages are named late.",
            "late produces late, which an earlier stage produces too.",
            "versioned needs early@2, but is given version 1.",
            "deploy needs modelberth.artifact, which no stage produces.",
            "after needs nothing, which no stage produces.");
  }

  @Test
  void insertsReplacesAndRemovesByNameAndLeavesTheOriginal() {
    Pipeline original =
        Pipeline.builder("release").stage(plain("a")).stage(plain("b")).stage(plain("c")).build();

    Pipeline changed =
        original.toBuilder()
            .insertBefore("a", plain("first"))
            .insertAfter("a", plain("second"))
            .replace("b", plain("other"))
            .remove("c")
            .build();

    assertThat(changed.stageNames()).containsExactly("first", "a", "second", "other");
    assertThat(original.stageNames()).containsExactly("a", "b", "c");
  }

  @Test
  void numbersASecondGateOnOneKey() {
    Pipeline pipeline =
        Pipeline.builder("release")
            .stage(plain("a"))
            .gate(key("a"), Verdict::pass)
            .gate(key("a"), Verdict::pass)
            .build();

    assertThat(pipeline.stageNames()).containsExactly("a", "gate-a", "gate-a-2");
  }

  @Test
  void refusesAnEmptyPipelineAndABadName() {
    assertThatThrownBy(() -> Pipeline.builder("my release").build())
        .hasMessageContaining("'my release' is not a name")
        .hasMessageContaining("has no stage");
  }

  record Reading(
      String name,
      Duration time,
      List<Instant> seen,
      Map<String, Double> scores,
      RunStatus status) {}

  record Holder(Path file) {}

  @Test
  void storesARecordOfPlainValuesAsJsonThatNamesNoClass() {
    Codec<Reading> codec = StageKey.of("reading", Reading.class).codec().orElseThrow();
    Reading reading =
        new Reading(
            "a",
            Duration.ofMillis(1500),
            List.of(Instant.EPOCH),
            Map.of("x", Double.NaN),
            RunStatus.FAILED);

    assertThat(codec.encode(reading))
        .isEqualTo(
            "{\"name\":\"a\",\"time\":\"PT1.5S\",\"seen\":[\"1970-01-01T00:00:00Z\"],\"scores\":{\"x\":\"NaN\"},\"status\":\"FAILED\"}");
    assertThat(codec.decode(codec.encode(reading))).isEqualTo(reading);
  }

  @Test
  void asksForACodecWhereAValueIsNotPlain() {
    assertThatThrownBy(() -> StageKey.of("holder", Holder.class))
        .hasMessageContaining("java.nio.file.Path")
        .hasMessageContaining("StageKey.of(name, codec)");
  }

  @Test
  void refusesDeploymentsThatWouldReplaceEachOtherOrEndTooSoon() {
    LlamaCpp llama = LlamaCpp.local();
    StageKey<Endpoint> other = Stages.ENDPOINT.withName("other");
    Pipeline.Builder twins =
        Pipeline.builder("twins")
            .deploy(llama)
            .stage(Stages.deploy("again", Stages.ARTIFACT, other, "", Lifetime.RUN, llama));

    assertThatThrownBy(twins::build)
        .hasMessageContaining("deploy and again give their deployments the same name");
    assertThatThrownBy(
            () ->
                Stages.deploy("deploy", Stages.ARTIFACT, Stages.ENDPOINT, "", Lifetime.RUN, llama))
        .hasMessageContaining("would be gone while modelberth.endpoint is still used");
  }
}
