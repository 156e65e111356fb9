package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.arena.BradleyTerry;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Ratings;
import dev.modelberth.arena.VoteFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "rank", description = "Rate models from a file of votes, with 95%% intervals.")
final class RankCommand extends Subcommand {
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Parameters(
      paramLabel = "FILE",
      description =
          "CSV or JSON Lines with left, right and winner, or model_a, model_b and winner.")
  private Path file;

  @Mixin private RatingOptions options = new RatingOptions();

  @Override
  public Integer call() {
    BradleyTerry method = options.method().orElseGet(BradleyTerry::standard);
    VoteFile votes = VoteFile.read(file);
    if (method.controlsLength() && !votes.hasLengths()) {
      throw new IllegalArgumentException(
          "--control-length needs left_length and right_length, and " + file + " has none.");
    }
    Ratings ratings = method.fit(votes.tally());
    List<List<Rating>> groups = ratings.groups();
    if (votes.selfBattles() > 0) {
      err().println("Left out " + votes.selfBattles() + " with one model on both sides.");
    }
    for (List<String> names : votes.lookalikes()) {
      String listed = String.join("' and '", names).replaceAll("\\p{Cc}", " ");
      err()
          .println(
              "'" + listed + "' are rated as different models. If they are one, respell them.");
    }
    if (groups.size() > 1) {
      err()
          .println(
              "The models form "
                  + groups.size()
                  + " groups that never met. Ratings from different groups can't be compared.");
    }
    if (json()) {
      print(toJson(votes, ratings));
    } else {
      printTables(votes, ratings, groups);
    }
    return Exit.OK;
  }

  private static ObjectNode toJson(VoteFile votes, Ratings ratings) {
    ObjectNode result = object();
    ArrayNode rows = result.putArray("ratings");
    for (Rating rating : ratings.all()) {
      rows.addObject()
          .put("name", rating.name())
          .put("rating", rating.rating())
          .put("lower", rating.lower())
          .put("upper", rating.upper())
          .put("battles", rating.battles())
          .put("rank", rating.rank())
          .put("wins", rating.wins())
          .put("ties", rating.ties())
          .put("group", rating.group());
    }
    result
        .put("battles", votes.tally().battles())
        .put("self_battles", votes.selfBattles())
        .put("groups", ratings.groups().size())
        .put("approximate_intervals", ratings.approximateIntervals())
        .putNull("length_effect");
    ratings.lengthEffect().ifPresent(points -> result.put("length_effect", points));
    return result;
  }

  private void printTables(VoteFile votes, Ratings ratings, List<List<Rating>> groups) {
    for (List<Rating> group : groups) {
      if (groups.size() > 1) {
        out().println("Group " + (group.get(0).group() + 1));
      }
      out().println(RatingTable.render(group));
    }
    out()
        .printf(
            Locale.ROOT,
            "%,d battles among %,d models. Models whose %sintervals overlap can share a rank.%n",
            votes.tally().battles(),
            ratings.all().size(),
            ratings.approximateIntervals() ? "approximate " : "");
    ratings
        .lengthEffect()
        .ifPresent(
            points ->
                out()
                    .printf(
                        Locale.ROOT, "Doubling a reply's length is worth %+.0f points.%n", points));
  }
}
