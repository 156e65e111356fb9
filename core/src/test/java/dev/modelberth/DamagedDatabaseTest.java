package dev.modelberth;

import static dev.modelberth.rig.StandIns.SERVER;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.release;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.registry.DatabaseException;
import dev.modelberth.rig.Backend;
import dev.modelberth.rig.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamagedDatabaseTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 3 * 4096})
  void isRefusedByNameAndNothingIsDeleted(int offset, @TempDir Path folder) throws IOException {
    try (Rig rig = new Rig(Backend.SQLITE, folder)) {
      Pipeline pipeline = release(rig.world()).remove("score").build();
      try (Modelberth berth = rig.open()) {
        berth.submit(SUBMISSION, pipeline).await();
      }
      rig.checkInvariants();
      rig.leaveUnchecked();
      Path file = folder.resolve("modelberth.db");
      byte[] damaged = Files.readAllBytes(file);
      Arrays.fill(damaged, offset, offset + 4096, (byte) 0x5a);
      Files.write(file, damaged);

      assertThatThrownBy(() -> rig.open(pipeline))
          .isInstanceOf(DatabaseException.class)
          .hasMessageContaining(file + " is damaged");
      assertThat(file).hasBinaryContent(damaged);
      assertThat(rig.world().things()).containsExactly(SERVER);
    }
  }
}
