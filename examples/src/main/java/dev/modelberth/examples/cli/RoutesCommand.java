package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.route.Route;
import java.util.List;
import picocli.CommandLine.Command;

@Command(name = "routes", description = "List the routes.")
final class RoutesCommand extends Subcommand {
  @Override
  public Integer call() {
    try (Home home = Home.open(this)) {
      List<Route> routes = home.routes().list();
      if (json()) {
        print(array().addAll(routes.stream().map(RoutesCommand::summary).toList()));
      } else if (routes.isEmpty()) {
        out().println("No routes.");
      } else {
        routes.forEach(out()::println);
      }
      return Exit.OK;
    }
  }

  static ObjectNode summary(Route route) {
    return object()
        .put("name", route.name())
        .put("stable", route.stable())
        .put("candidate", route.candidate().orElse(null))
        .put("share", route.share())
        .put("previous", route.previous().orElse(null));
  }
}
