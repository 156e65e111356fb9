package dev.modelberth.deploy;

import dev.modelberth.inference.GenerationParams;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A process that starts a server, prints a line at the agreed moment, and waits to be killed. */
final class DyingHost {
  private DyingHost() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path work = Path.of(arguments[1]);
    if (arguments[0].equals("before-the-record")) {
      List<String> command = List.of("touch", work.resolve("ran").toString());
      pause(Long.toString(HeldProcess.start(command, work.resolve("log"), false).process().pid()));
    }
    ArtifactStore store = ArtifactStore.folder(Path.of(arguments[2]));
    DeploymentRequest request =
        DeploymentRequest.builder("model_v1")
            .artifact(Artifacts.in(store).find(arguments[3]).orElseThrow(), store)
            .generation(GenerationParams.builder().maxInputTokens(256).maxOutputTokens(16).build())
            .workFolder(work)
            .build();
    pause(LlamaCpp.local().deploy(request, DeploymentListener.NONE).toJson());
  }

  private static void pause(String line) throws IOException {
    System.out.println(line);
    System.in.read();
    Runtime.getRuntime().halt(1);
  }
}
