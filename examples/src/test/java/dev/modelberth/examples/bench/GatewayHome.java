package dev.modelberth.examples.bench;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.ExistingServer;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;

/**
 * Fills a home with two routes to a server that is already there: {@code chat}, and {@code split}
 * with a candidate.
 */
public final class GatewayHome {
  private GatewayHome() {}

  /** Arguments: the home, a model's folder for its tokenizer, and the server's URL. */
  public static void main(String[] args) {
    Submission model = Submission.of(args[1]).build();
    Pipeline existing =
        Pipeline.builder("existing")
            .deploy(ExistingServer.at(args[2], "m"))
            .promote("chat")
            .build();
    try (Modelberth berth = Modelberth.open(Path.of(args[0]))) {
      String first = berth.submit(model, existing).await().get(Stages.PROMOTION).serving();
      String second = berth.submit(model, existing).await().get(Stages.PROMOTION).serving();
      berth.routes().point("split", first, "benchmark");
      berth.routes().split("split", second, 50, "benchmark");
    }
  }
}
