package dev.modelberth.examples.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.examples.OpenAiServer;
import dev.modelberth.openai.OpenAiHandler;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.route.Routes;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.Submission;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;

/**
 * One host of the {@link RouteSoak}. It prints its URL, and answers each line of input with one
 * line.
 */
public final class RouteHost {
  static final String ROUTE = "chat";

  private final Modelberth berth;
  private final Path folder;

  private RouteHost(Modelberth berth, Path folder) {
    this.berth = berth;
    this.folder = folder;
  }

  /** Arguments: the JDBC URL, and the folder of the home and the model. */
  public static void main(String[] args) throws IOException {
    Path folder = Path.of(args[1]);
    try (HikariDataSource pool = SoakHost.pool(args[0]);
        Modelberth berth =
            Modelberth.builder().home(folder.resolve("home")).dataSource(pool).open();
        OpenAiServer server =
            OpenAiServer.start(
                OpenAiHandler.builder(berth.catalog()).build(),
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                Duration.ZERO)) {
      RouteHost host = new RouteHost(berth, folder);
      System.out.println(server.url());
      new BufferedReader(new InputStreamReader(System.in, UTF_8))
          .lines()
          .forEach(line -> System.out.println(host.obey(line.split(" ", -1))));
    }
  }

  private String obey(String[] command) {
    Routes routes = berth.routes();
    String id = command[command.length - 1];
    return switch (command[0]) {
      case "submit" -> berth.submit(model(), pipeline(command[1], 4)).submissionId();
      case "await" -> outcome(berth.run(id));
      case "resume" -> {
        berth.register(pipeline("slow", 4));
        yield outcome(berth.resume(id));
      }
      case "redeploy" -> {
        // Another number of slots is another deployment, which starts beside the old one.
        berth.register(
            pipeline(
                berth.submissions().get(id).pipeline().orElseThrow(),
                4 + berth.submissions().runs(id).size() % 2));
        yield outcome(berth.submissions().redeploy(id, "soak"));
      }
      case "rollback" -> routes.rollback(ROUTE, "soak").stable();
      case "point" -> routes.point(ROUTE, id, "soak").stable();
      case "teardown" -> {
        berth.submissions().teardown(id, "soak");
        yield id;
      }
      default -> throw new IllegalArgumentException(command[0]);
    };
  }

  private Submission model() {
    return Submission.of(folder.resolve("pony").toString())
        .generation(g -> g.maxInputTokens(64).maxOutputTokens(8))
        .build();
  }

  private Pipeline pipeline(String name, int slots) {
    Duration pause = Duration.ofSeconds(name.equals("slow") ? 4 : 0);
    return Pipeline.builder(name)
        .upload(Recipe.q8(), ArtifactStore.folder(folder.resolve("artifacts")))
        .deploy(
            LlamaCpp.builder()
                .slots(slots)
                .threads(1)
                .arguments("--poll", "0")
                .detached(true)
                .build())
        .promote(ROUTE, promotion -> promotion.steps(25, 50).replies(5).pause(pause))
        .build();
  }

  private static String outcome(Run run) {
    RunResult result = run.await();
    return result.status() + " " + result.cause();
  }
}
