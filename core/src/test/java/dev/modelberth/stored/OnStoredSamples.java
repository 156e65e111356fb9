package dev.modelberth.stored;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.Postgres;
import dev.modelberth.rig.Backend;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Opens a copy of what one release stored. {@link WriteSamples} shows what was put in. */
abstract class OnStoredSamples {
  private final Backend backend;
  final Path samples;
  @TempDir Path home;
  @AutoClose LoopbackHub hub = LoopbackHub.start();
  @AutoClose ModelSource source = hub.source();
  private HikariDataSource pool;
  Modelberth berth;
  ArtifactStore store;

  OnStoredSamples(Backend backend, String release) {
    this.samples = Checkout.root().resolve("core/src/test/resources/stored").resolve(release);
    this.backend = backend;
  }

  @BeforeEach
  void openACopy() throws IOException, SQLException {
    hub.serve(SampleHost.REPOSITORY, samples.resolve("model"));
    try (Stream<Path> files = Files.walk(samples.resolve("artifacts"))) {
      for (Path file : files.toList()) {
        Files.copy(file, home.resolve(samples.relativize(file)));
      }
    }
    store = ArtifactStore.folder(home.resolve("artifacts"));
    ModelberthBuilder host = Modelberth.builder().home(home).source(source).minRankedBattles(10);
    if (backend == Backend.SQLITE) {
      Files.copy(samples.resolve("modelberth.db"), home.resolve("modelberth.db"));
    } else {
      pool = Postgres.pool(Postgres.shared().newDatabase());
      try (Connection connection = pool.getConnection();
          Statement statement = connection.createStatement()) {
        statement.setEscapeProcessing(false);
        statement.execute(Files.readString(samples.resolve("postgresql.sql")));
      }
      host.dataSource(pool);
    }
    berth = host.open();
  }

  @AfterEach
  void close() {
    try (HikariDataSource last = pool) {
      berth.close();
    }
  }
}
