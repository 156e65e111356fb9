package dev.modelberth.route.internal;

import java.util.regex.Pattern;

/** A route's name stands wherever a submission's id can, so it must not look like one. */
public final class RouteNames {
  private static final Pattern NAME = Pattern.compile("(?!.*_v\\d+$)[A-Za-z0-9][\\w.-]{0,62}");

  private RouteNames() {}

  public static boolean isValid(String name) {
    return NAME.matcher(name).matches();
  }

  public static String require(String name) {
    if (!isValid(name)) {
      throw new IllegalArgumentException(
          "'%s' can't name a route. Use up to 63 letters, digits, dots, hyphens and underscores, and don't end it like a submission's id, in _v and a number."
              .formatted(name));
    }
    return name;
  }
}
