package dev.modelberth.route;

/** No route has that name. */
public final class UnknownRouteException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  public UnknownRouteException(String name) {
    super("There is no route " + name + ".");
  }
}
