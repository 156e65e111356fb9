package dev.modelberth.route;

/** The state of a route does not allow what was asked. Nothing has changed. */
public final class RouteConflictException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  public RouteConflictException(String message) {
    super(message);
  }
}
