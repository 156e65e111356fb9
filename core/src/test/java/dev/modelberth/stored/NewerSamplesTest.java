package dev.modelberth.stored;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.Stages;
import dev.modelberth.calibration.Calibrator;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.rig.Backend;
import dev.modelberth.rig.StandInEngine;
import dev.modelberth.rig.World;
import dev.modelberth.route.RouteChange;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ArtifactWriter;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Opens the formats that release 1.1 added or changed. */
@ParameterizedClass
@EnumSource(Backend.class)
@Tag("integration")
class NewerSamplesTest extends OnStoredSamples {
  private static final String MERGED = "acme-pony-lora_v1";
  private static final String SHARED = "acme-pony-lora_v2";

  NewerSamplesTest(Backend backend) {
    super(backend, "1.1");
  }

  @Test
  void aReleaseKeepsItsTemplateBaseAndResults() {
    Submission submission = berth.submissions().get(MERGED).submission();
    RunResult run = berth.run(MERGED).await();

    assertThat(submission.base()).contains(SampleHost.REPOSITORY);
    assertThat(submission.formatter())
        .isEqualTo(
            PromptFormatter.modelTemplate().toBuilder().variable("enable_thinking", true).build());
    assertThat(run.get(Stages.CALIBRATION).location()).startsWith("s3://");
    assertThat(run.get(Stages.ARTIFACT).facts()).containsKeys("calibration", "base_commit");
    assertThat(run.get(Stages.REPLIES).verdict().passed()).isTrue();
    assertThat(run.get(Stages.FIDELITY).conversations()).isEqualTo(5);
    assertThat(run.get(Stages.PROMOTION).verdict().passed()).isTrue();
  }

  @Test
  void aRouteKeepsItsSplitAndHistoryAndAnAdapterItsServer() throws IOException {
    assertThat(berth.routes().get("guide").releases()).containsExactly(MERGED, SHARED);
    assertThat(berth.routes().history("guide"))
        .last()
        .extracting(RouteChange::actor, RouteChange::reason)
        .containsExactly("ada", "a trial");

    World world = new World(home, call -> {});
    String server =
        berth.run(SHARED).await().get(Stages.ENDPOINT).pathPrefix().replace("/", "server-");
    world.create(server, "");
    berth.register(
        SampleHost.sharing(
            store, new StandInEngine(world, URI.create("http://127.0.0.1:1"), true)));
    berth.routes().remove("guide", "test");
    berth.submissions().teardown(SHARED, "test");

    assertThat(world.things()).isEmpty();
  }

  @Test
  void everyArtifactIsReusedAndWouldGetTheSameBytes() throws IOException {
    hub.serve(SampleHost.ADAPTER, samples.resolve("adapter"));
    Artifact measured =
        Artifacts.in(store).list().stream()
            .map(Artifacts.Entry::artifact)
            .filter(artifact -> artifact.format() == ArtifactFormat.IMATRIX)
            .findAny()
            .orElseThrow();
    Recipe calibrated = Recipe.w4a16().calibration(Calibrator.file(measured, store, home));

    assertThat(Recipe.parse(Files.readString(samples.resolve("recipe.json"))))
        .isEqualTo(calibrated);
    for (QuantizationPlan plan : SampleHost.plans(source, calibrated)) {
      Quantizer.Result stored = Quantizer.create().run(plan, store);
      assertThat(stored.reused()).as("%s", plan).isTrue();
      assertThat(
              Quantizer.create()
                  .run(plan, ArtifactStore.folder(home.resolve("anew")))
                  .artifact()
                  .files())
          .isEqualTo(stored.artifact().files());
    }
  }

  @Test
  void halfAFileGoesOnAndAnEndpointKeepsItsAdapter() throws IOException {
    try (ArtifactWriter writer = Artifacts.in(store).upload("unfinished").resume("model.gguf", 8)) {
      assertThat(writer.position()).isEqualTo(4);
    }
    assertThat(Endpoint.parse(Files.readString(samples.resolve("endpoint.json"))).fields())
        .containsEntry("lora", "[{\"id\":2,\"scale\":1}]");
  }
}
