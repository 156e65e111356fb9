package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code modelberth} command. */
@Command(
    name = "modelberth",
    description = "Takes a chat model from its repository to a checked, rated endpoint.")
public final class Main {
  private static final List<Class<? extends Subcommand>> COMMANDS =
      List.of(
          SubmitCommand.class,
          ResumeCommand.class,
          CancelCommand.class,
          ListCommand.class,
          ShowCommand.class,
          EventsCommand.class,
          ChatCommand.class,
          BlendCommand.class,
          RouteCommand.class,
          RoutesCommand.class,
          ServeCommand.class,
          GraduateCommand.class,
          ProtectCommand.class,
          TeardownCommand.class,
          MaintainCommand.class,
          DoctorCommand.class,
          FormatCommand.class,
          CalibrateCommand.class,
          QuantizeCommand.class,
          StressCommand.class,
          ProfileCommand.class,
          RecordCommand.class,
          RankCommand.class);

  @Option(names = "--json", scope = ScopeType.INHERIT, description = "Print one JSON value.")
  boolean json;

  @Option(
      names = "--home",
      scope = ScopeType.INHERIT,
      paramLabel = "DIR",
      description = {"The folder of the database and local artifacts.", "Default: .modelberth"})
  Path home = Path.of(".modelberth");

  @Option(
      names = {"-h", "--help"},
      scope = ScopeType.INHERIT,
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  final Terminal terminal;

  private Main(Terminal terminal) {
    this.terminal = terminal;
  }

  public static void main(String[] args) {
    PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    boolean interactive = Boolean.getBoolean("modelberth.terminal");
    System.exit(run(new Terminal(System.in, out, err, interactive), args));
  }

  static int run(Terminal terminal, String... args) {
    CommandLine line = new CommandLine(new Main(terminal));
    commandsFor(List.of(args)).forEach(line::addSubcommand);
    // Read from the arguments, since an error can come before picocli has seen the option.
    boolean json = List.of(args).contains("--json");
    return line.registerConverter(Duration.class, Durations::parse)
        .setExpandAtFiles(false)
        .setOut(new PrintWriter(terminal.out(), true, UTF_8))
        .setErr(new PrintWriter(terminal.err(), true, UTF_8))
        .setParameterExceptionHandler(
            (error, unused) -> {
              int code = report(terminal, json, error, Exit.BAD_INPUT);
              String command = error.getCommandLine().getCommandSpec().qualifiedName();
              terminal.err().println("See " + command + " --help.");
              return code;
            })
        .setExecutionExceptionHandler(
            (error, command, parsed) ->
                report(
                    terminal,
                    json,
                    error,
                    error instanceof IllegalArgumentException ? Exit.BAD_INPUT : Exit.FAILED))
        .execute(args);
  }

  /**
   * Only the command that is named, if one is: building them all would double the start-up time.
   */
  private static List<Class<? extends Subcommand>> commandsFor(List<String> args) {
    List<Class<? extends Subcommand>> named =
        COMMANDS.stream()
            .filter(command -> args.contains(command.getAnnotation(Command.class).name()))
            .toList();
    return named.isEmpty() ? COMMANDS : named;
  }

  private static int report(Terminal terminal, boolean json, Exception error, int code) {
    String message = Objects.requireNonNullElse(error.getMessage(), error.toString());
    if (json) {
      terminal.out().println(Subcommand.object().put("error", message).toPrettyString());
    } else {
      terminal.err().println("error: " + message);
    }
    return code;
  }
}
