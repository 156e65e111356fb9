package dev.modelberth.examples.bench;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Arena;
import dev.modelberth.MaintenanceReport;
import dev.modelberth.Modelberth;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.arena.Pairing;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Times a registry that {@link RegistryLoad} has filled. Arguments: {@code submit} (which loads no
 * battles), {@code idle}, {@code load} or {@code time}, a home folder, and a JDBC URL unless the
 * database is that folder's.
 */
public final class RegistryBenchmark {
  private static final int REPEATS = 21;

  private RegistryBenchmark() {}

  public static void main(String[] args) throws SQLException {
    Path home = Path.of(args[1]);
    String url = args.length > 2 ? args[2] : "jdbc:sqlite:" + home.resolve("modelberth.db");
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(url);
      ModelberthBuilder builder = Modelberth.builder().home(home);
      try (Modelberth berth = (args.length > 2 ? builder.dataSource(pool) : builder).open()) {
        if (args[0].equals("time")) {
          measure(berth);
          return;
        } else if (args[0].equals("idle")) {
          berth.maintain();
          time("maintain() with nothing to do", () -> idle(berth));
          return;
        }
        if (berth.submissions().find("model_v1").isEmpty()) {
          berth
              .records()
              .importRecord(
                  SubmissionRecord.parse(
                      "submission_id: model_v1\nmodel_repo: model\nstatus: torndown"));
        }
      }
    }
    try (Connection connection = DriverManager.getConnection(url)) {
      RegistryLoad.fill(connection, args[0].equals("load"));
    }
  }

  private static MaintenanceReport idle(Modelberth berth) {
    MaintenanceReport report = berth.maintain();
    if (!report.actions().isEmpty()) {
      throw new IllegalStateException("The pass was not idle: " + report);
    }
    return report;
  }

  private static void measure(Modelberth berth) {
    long start = System.nanoTime();
    MaintenanceReport report = berth.maintain();
    double seconds = (System.nanoTime() - start) / 1e9;
    if (!report.actions(MaintenanceReport.Kind.FAILED).isEmpty()) {
      throw new IllegalStateException(report.toString());
    }
    System.out.printf(
        Locale.ROOT,
        "maintain(): %.1f s in a heap of %,d MB; %s%n",
        seconds,
        Runtime.getRuntime().maxMemory() >> 20,
        report.actions());

    Arena arena = berth.arena();
    SubmissionQuery all = SubmissionQuery.all();
    System.out.printf(Locale.ROOT, "%-36s %9s %9s%n", "", "median", "slowest");

    time("list: the newest 100", () -> berth.submissions().list(all));
    time(
        "list: 100 from the middle", () -> berth.submissions().list(all.withAfter("model_v50000")));
    time(
        "list: by status",
        () -> berth.submissions().list(all.withStatus(SubmissionStatus.DEPLOYED)));
    time("list: by developer", () -> berth.submissions().list(all.withDeveloper("developer-7")));
    time("list: by label", () -> berth.submissions().list(all.withLabel("team", "team-7")));
    time("draw a pair", arena::draw);
    Pairing pairing = arena.draw();
    time(
        "vote",
        () -> arena.record(new Vote(UUID.randomUUID().toString(), pairing, Winner.TIE, 9, 9)));
    time("leaderboard: the best 100", arena::leaderboard);
    time("leaderboard: the last 100", () -> arena.leaderboard(RegistryLoad.MODELS - 100, 100));
    time("leaderboard: those in service", arena::inService);
    checkRatings(arena);
  }

  private static void checkRatings(Arena arena) {
    List<Rating> ratings =
        arena.leaderboard(0, RegistryLoad.MODELS).standings().stream()
            .map(standing -> standing.rating().orElseThrow())
            .toList();
    double shift =
        1000 - ratings.stream().mapToDouble(RegistryBenchmark::truth).average().orElseThrow();
    long covered =
        ratings.stream()
            .filter(rating -> Math.abs(rating.rating() - truth(rating) - shift) <= margin(rating))
            .count();
    System.out.printf(
        Locale.ROOT,
        "%.1f%% of %,d approximate intervals hold the truth; their mean half-width is %.0f points%n",
        100.0 * covered / ratings.size(),
        ratings.size(),
        ratings.stream().mapToDouble(RegistryBenchmark::margin).average().orElseThrow());
  }

  private static double truth(Rating rating) {
    return RegistryLoad.strength(Long.parseLong(rating.name().replace("model_v", "")));
  }

  private static double margin(Rating rating) {
    return rating.upper() - rating.rating();
  }

  private static void time(String name, Supplier<?> call) {
    double[] millis = new double[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
      long start = System.nanoTime();
      Object unused = call.get();
      millis[i] = (System.nanoTime() - start) / 1e6;
    }
    Arrays.sort(millis);
    System.out.printf(
        Locale.ROOT, "%-36s %6.1f ms %6.1f ms%n", name, millis[REPEATS / 2], millis[REPEATS - 1]);
  }
}
