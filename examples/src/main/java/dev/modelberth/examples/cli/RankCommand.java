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
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "rank", description = "Rate models from a file of votes, with 95%% intervals.")
final class RankCommand extends Subcommand {
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Parameters(
      paramLabel = "FILE",
      description =
          "CSV or JSON Lines with left, right and winner, or model_a, model_b and winner.")
  private Path file;

  @Option(
      names = "--anchor",
      paramLabel = "MODEL=RATING",
      description = "Fix one model's rating. By default the mean is 1000.")
  private @Nullable String anchor;

  @Option(
      names = "--control-length",
      description = "Rate as if replies were equally long. Needs left_length and right_length.")
  private boolean controlLength;

  @Override
  public Integer call() {
    BradleyTerry method = method();
    VoteFile votes = VoteFile.read(file);
    if (controlLength && !votes.hasLengths()) {
      throw new IllegalArgumentException(
          "--control-length needs left_length and right_length, and " + file + " has none.");
    }
    Ratings ratings = method.fit(votes.tally());
    List<List<Rating>> groups = ratings.groups();
    if (votes.selfBattles() > 0) {
      err().println("Left out " + votes.selfBattles() + " with one model on both sides.");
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

  private BradleyTerry method() {
    BradleyTerry.Builder method = BradleyTerry.builder().controlLength(controlLength);
    if (anchor != null) {
      int equals = anchor.lastIndexOf('=');
      try {
        double rating = Double.parseDouble(equals < 1 ? "" : anchor.substring(equals + 1));
        method.anchor(anchor.substring(0, equals).strip(), rating);
      } catch (NumberFormatException e) {
        throw new IllegalArgumentException(
            "'" + anchor + "' is not an anchor. Write a model and its rating: base_v1=1114", e);
      }
    }
    return method.build();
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
