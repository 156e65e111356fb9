package dev.modelberth.examples;

import static dev.modelberth.stress.Percentile.P90;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Releases a model on this machine, with the journal in PostgreSQL. It needs neither AWS, fabric8
 * nor SQLite.
 *
 * <p>Arguments: the database's JDBC URL, and the model's repository or folder.
 */
public final class OnPostgresql {
  private OnPostgresql() {}

  public static void main(String[] args) {
    if (args.length != 2) {
      System.err.println("Usage: OnPostgresql JDBC_URL MODEL");
      System.exit(2);
    }
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(args[0]);
    Submission submission =
        Submission.of(args[1]).generation(g -> g.maxInputTokens(160).maxOutputTokens(8)).build();
    Pipeline release =
        Pipeline.builder("release")
            .upload(Recipe.q8(), ArtifactStore.folder(Path.of(".modelberth/artifacts")))
            .deploy(LlamaCpp.local())
            .stress(check -> check.requests(5).require(P90, Duration.ofSeconds(20)))
            .build();

    try (pool;
        Modelberth berth = Modelberth.builder().dataSource(pool).pipeline(release).open()) {
      String id = berth.submit(submission, release).await().submissionId();
      berth.maintain();
      System.out.print(berth.records().export(id).toText());
    }
  }
}
