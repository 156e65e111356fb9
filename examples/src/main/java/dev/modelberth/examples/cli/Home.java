package dev.modelberth.examples.cli;

import dev.modelberth.Modelberth;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.Pipeline;
import dev.modelberth.Submissions;
import dev.modelberth.route.Routes;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** An open home folder: its Modelberth, and the pipelines that {@code submit} has stored in it. */
final class Home implements AutoCloseable {
  private final Path folder;
  private final RunView view;
  private final Modelberth berth;
  private final List<Config> configs = new ArrayList<>();

  private Home(Subcommand command, UnaryOperator<ModelberthBuilder> options) {
    this.folder = command.home().toAbsolutePath().normalize();
    this.view = new RunView(command.terminal());
    this.berth = options.apply(Modelberth.builder().home(folder).listener(view)).open();
  }

  /** Opens the command's home. Runs show their progress on standard error. */
  static Home open(Subcommand command) {
    return open(command, builder -> builder);
  }

  static Home open(Subcommand command, UnaryOperator<ModelberthBuilder> options) {
    return new Home(command, options);
  }

  Modelberth berth() {
    return berth;
  }

  /** The submissions, with changes recorded under the user's name. */
  Submissions submissions() {
    return berth.submissions().as(user());
  }

  Routes routes() {
    return berth.routes().as(user());
  }

  private static String user() {
    return System.getProperty("user.name", "cli");
  }

  /** The pipeline of these options. Nothing is stored. */
  Pipeline build(Release release) {
    return build(release.name(), release);
  }

  /** Stores the options and returns their pipeline. */
  Pipeline store(Release release) {
    Pipeline pipeline = build(release);
    release.save(folder);
    return pipeline;
  }

  /**
   * Registers the pipeline that ran a submission, and returns its options, if it is one of ours.
   */
  Optional<Release> registerFor(String submissionId) {
    return berth.submissions().get(submissionId).pipeline().flatMap(this::register);
  }

  /**
   * Registers every stored pipeline. One that can't be built any more, because its kubeconfig is
   * gone, say, gets a warning and does not hold up the others.
   */
  void registerAll() {
    for (String name : Release.stored(folder)) {
      try {
        register(name);
      } catch (IllegalArgumentException | UncheckedIOException e) {
        view.warn("pipeline " + name + " is left out. " + e.getMessage());
      }
    }
  }

  private Optional<Release> register(String name) {
    Optional<Release> release = Release.load(folder, name);
    release.ifPresent(options -> berth.register(build(name, options)));
    return release;
  }

  private Pipeline build(String name, Release release) {
    Optional<Config> config =
        Optional.ofNullable(release.config()).map(json -> Config.parse(json, System.getenv()));
    config.ifPresent(configs::add);
    return release.pipeline(name, folder, config);
  }

  @Override
  public void close() {
    try (view) {
      berth.close();
    } finally {
      configs.forEach(Config::close);
    }
  }
}
