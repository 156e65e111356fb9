package dev.modelberth.rig;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;

/** Wraps a real database so that a test can act just before and just after each commit. */
public final class Commits {
  private Commits() {}

  /** What the hook throws, the commit throws. */
  public static DataSource watch(DataSource source, Hook hook) {
    return proxy(DataSource.class, source, hook);
  }

  private static <T> T proxy(Class<T> type, Object real, Hook hook) {
    return type.cast(
        Proxy.newProxyInstance(
            Commits.class.getClassLoader(),
            new Class<?>[] {type},
            (self, method, arguments) -> {
              boolean commit =
                  method.getName().equals("commit")
                      || (method.getName().equals("execute")
                          && arguments != null
                          && "COMMIT".equals(arguments[0]));
              if (commit) {
                hook.at(false);
              }
              Object result = invoke(method, real, arguments);
              if (commit) {
                hook.at(true);
              }
              return switch (method.getName()) {
                case "getConnection" -> proxy(Connection.class, result, hook);
                case "createStatement" -> proxy(Statement.class, result, hook);
                default -> result;
              };
            }));
  }

  private static Object invoke(Method method, Object real, Object[] arguments) throws Throwable {
    try {
      return method.invoke(real, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  /** Called twice for each commit. */
  public interface Hook {
    void at(boolean committed) throws SQLException;
  }
}
