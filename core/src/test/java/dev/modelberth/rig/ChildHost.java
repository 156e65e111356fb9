package dev.modelberth.rig;

import java.nio.file.Path;
import java.util.List;

/** The main class of a host in a JVM of its own, which a test kills or which halts itself. */
public final class ChildHost {
  /** The exit code of a JVM that halted where it was told to. */
  public static final int HALTED = 9;

  private ChildHost() {}

  public static void main(String[] args) throws Exception {
    Script script =
        Class.forName(args[0]).asSubclass(Script.class).getDeclaredConstructor().newInstance();
    script.run(
        new Rig(Path.of(args[1]), args[2], script::aroundCall),
        List.of(args).subList(3, args.length));
    Runtime.getRuntime().halt(0);
  }

  /** Ends the JVM at once, as SIGKILL would: no finally block and no hook runs. */
  public static String halt() {
    Runtime.getRuntime().halt(HALTED);
    throw new AssertionError();
  }

  /** What the host does. */
  public interface Script {
    void run(Rig rig, List<String> arguments) throws Exception;

    /** Hears of each remote call, before and after it takes effect. */
    default void aroundCall(String point) {}
  }
}
