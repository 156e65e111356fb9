package dev.modelberth.examples.cli;

import dev.modelberth.submission.Submission;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "blend", description = "Store a blend of deployed models, to chat with as one.")
final class BlendCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "NAME", description = "What its id is made from.")
  private String name = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "ID[=WEIGHT]",
      description = "The members. A weight is 1 unless given.")
  private List<String> members = new ArrayList<>();

  @Override
  public Integer call() {
    Submission blend = Submission.blend(name, weights()).build();
    try (Home home = Home.open(this)) {
      String id = home.berth().submitBlend(blend);
      if (json()) {
        print(ListCommand.summary(home.submissions().get(id)));
      } else {
        out().println(id + " is deployed");
      }
      return Exit.OK;
    }
  }

  private Map<String, Double> weights() {
    Map<String, Double> weights = new HashMap<>();
    for (String member : members) {
      String[] parts = member.split("=", 2);
      try {
        if (weights.put(parts[0], parts.length == 1 ? 1 : Double.parseDouble(parts[1])) != null) {
          throw new IllegalArgumentException(parts[0] + " is given twice.");
        }
      } catch (NumberFormatException e) {
        throw new IllegalArgumentException("The weight in " + member + " is not a number.", e);
      }
    }
    return weights;
  }
}
