package dev.modelberth.deploy;

import dev.modelberth.deploy.internal.LlamaArguments;
import dev.modelberth.internal.Programs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A local llama-server's command line. Making one refuses what could never work. */
final class LlamaCommand {
  static final String HOST = "127.0.0.1";

  private final LlamaOptions options;
  private final DeploymentRequest request;
  private final List<String> sizing;
  private final Path executable;

  LlamaCommand(LlamaOptions options, DeploymentRequest request) {
    this.options = options;
    this.request = request;
    this.sizing = LlamaArguments.of(request, options.slots());
    this.executable = find(options.executable());
  }

  String describe() {
    String settings = String.join(" ", chosenOptions());
    return "%s on %s, with %d slots of %d tokens%s"
        .formatted(
            executable.getFileName(),
            HOST,
            LlamaArguments.slots(request, options.slots()),
            LlamaArguments.context(request),
            settings.isEmpty() ? "" : ", " + settings);
  }

  /** Everything but the port, which may differ between two starts of the same server. */
  List<String> arguments(Path model, List<Path> adapters) {
    List<String> line = new ArrayList<>(List.of(executable.toString()));
    line.addAll(List.of("--model", model.toString(), "--alias", request.name(), "--host", HOST));
    line.addAll(sizing);
    line.addAll(LlamaArguments.adapters(adapters));
    line.addAll(chosenOptions());
    return List.copyOf(line);
  }

  private List<String> chosenOptions() {
    List<String> words = new ArrayList<>();
    options
        .threads()
        .ifPresent(count -> words.addAll(List.of("--threads", Integer.toString(count))));
    words.addAll(options.arguments());
    return words;
  }

  private static Path find(Path program) {
    return Programs.find(program)
        .orElseThrow(
            () ->
                new DeploymentRefusedException(
                    Programs.missing(program)
                        + " Install llama.cpp from conda-forge or Homebrew, or give the path of"
                        + " llama-server to LlamaCpp.builder().executable."));
  }
}
