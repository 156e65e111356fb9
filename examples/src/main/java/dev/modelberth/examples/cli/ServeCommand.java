package dev.modelberth.examples.cli;

import dev.modelberth.examples.OpenAiServer;
import dev.modelberth.openai.OpenAiHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "serve",
    description = {
      "Serve routes, blends and models through OpenAI's API, until stopped.",
      "If MODELBERTH_API_KEY is set, requests must have that key."
    },
    sortOptions = false)
final class ServeCommand extends Subcommand {
  private static final String KEY_VARIABLE = "MODELBERTH_API_KEY";

  @Option(names = "--port", paramLabel = "N", description = "0 picks a free one. Default: 8000")
  private int port = 8000;

  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description = {"Any but loopback needs an API key.", "Default: 127.0.0.1"})
  private String host = "127.0.0.1";

  @Option(names = "--deadline", paramLabel = "TIME", description = "For a reply. Default: 2m")
  private Duration deadline = ChatCommand.PATIENT;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Optional<String> key =
        Optional.ofNullable(System.getenv(KEY_VARIABLE)).filter(value -> !value.isBlank());
    InetSocketAddress address = new InetSocketAddress(host, port);
    if (address.isUnresolved()) {
      throw new IllegalArgumentException("There is no address named " + host + ".");
    } else if (key.isEmpty() && !address.getAddress().isLoopbackAddress()) {
      throw new IllegalArgumentException(
          "Anyone who can reach %s could use the models. Set %s to an API key, or leave --host out."
              .formatted(host, KEY_VARIABLE));
    }
    CountDownLatch stopping = new CountDownLatch(1);
    CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    try (Home home = Home.open(this, ChatCommand.withDeadline(deadline))) {
      OpenAiHandler.Builder handler = OpenAiHandler.builder(home.berth().catalog());
      key.ifPresent(handler::apiKey);
      try (OpenAiServer server = OpenAiServer.start(handler.build(), address, deadline)) {
        // On a signal, the replies in progress finish and this host signs off.
        Runtime.getRuntime()
            .addShutdownHook(
                new Thread(
                    () -> {
                      stopping.countDown();
                      stopped.join();
                    }));
        out()
            .println(
                json()
                    ? object().put("url", server.url().toString()).toString()
                    : "Serving " + server.url());
        stopping.await();
      }
    } finally {
      stopped.complete(true);
    }
    return Exit.OK;
  }
}
