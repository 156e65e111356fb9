package dev.modelberth;

import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.release;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.Postgres;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.rig.Backend;
import dev.modelberth.rig.Rig;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("integration")
class PostgresRestartTest {
  @Test
  void runsThatAreWritingWhenTheServerCrashesLoseAndRepeatNothing(@TempDir Path folder)
      throws Exception {
    CountDownLatch writing = new CountDownLatch(3);
    AtomicBoolean restarted = new AtomicBoolean();
    Stage<Integer> busy =
        Stage.named("busy")
            .produces(StageKey.of("miscounted", Integer.class))
            .run(
                context -> {
                  int written = context.checkpoints().size();
                  writing.countDown();
                  while (!restarted.get()) {
                    context.checkpoint("entry " + written++);
                  }
                  return context.checkpoints().size() - written;
                });
    try (Rig rig = new Rig(Backend.POSTGRESQL, folder)) {
      Modelberth berth = rig.open(rig.builder().limit("gpu", 3));
      List<Run> runs =
          Stream.generate(() -> berth.submit(SUBMISSION, release(rig.world()).stage(busy).build()))
              .limit(3)
              .toList();
      writing.await();

      Postgres.shared().restart();
      restarted.set(true);

      assertThat(runs).map(run -> run.await().get(busy.produces())).containsExactly(0, 0, 0);
      assertThat(rig.world().things()).hasSize(3);
    }
  }
}
