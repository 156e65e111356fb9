package dev.modelberth.metrics;

import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.key;
import static dev.modelberth.rig.StandIns.make;
import static dev.modelberth.rig.StandIns.stage;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.rig.Backend;
import dev.modelberth.rig.Rig;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MicrometerListenerTest {
  @Test
  void countsRunsStagesAndFailedReclaims(@TempDir Path folder) throws IOException {
    MeterRegistry meters = new SimpleMeterRegistry();
    try (Rig rig = new Rig(Backend.SQLITE, folder)) {
      Modelberth berth = rig.open(rig.builder().listener(new MicrometerListener(meters)));
      Stage<String> gauging =
          stage("gauge")
              .run(context -> "active " + meters.get("modelberth.runs.active").gauge().value());
      Stage<String> leaking =
          stage("leak")
              .run(
                  context -> {
                    make(rig.world(), context, "dns", Lifetime.RUN);
                    throw new IOException("failed");
                  });

      RunResult passed =
          berth.submit(SUBMISSION, Pipeline.builder("a").stage(gauging).build()).await();
      berth.submit(SUBMISSION, Pipeline.builder("b").stage(gauging).stage(leaking).build()).await();

      assertThat(passed.get(key("gauge"))).isEqualTo("active 1.0");
    }
    assertThat(
            meters
                .get("modelberth.stage")
                .tags("stage", "gauge", "outcome", "succeeded")
                .timer()
                .count())
        .isEqualTo(2);
    assertThat(meters.get("modelberth.runs.ended").tag("status", "failed").counter().count())
        .isEqualTo(1);
    assertThat(meters.get("modelberth.reclaims.failed").counter().count())
        .as("one try in the run, and one after its end")
        .isEqualTo(2);
    assertThat(meters.get("modelberth.runs.active").gauge().value()).isZero();
  }
}
