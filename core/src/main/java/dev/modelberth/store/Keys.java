package dev.modelberth.store;

import java.util.regex.Pattern;

/** The layout of a store, and the names that it accepts. */
final class Keys {
  static final String MANIFEST = "manifest.json";

  /** Receipts lie outside their artifact, because servers download all that is inside. */
  static final String RECEIPTS = ".receipts/";

  private static final int MAX_NAME_LENGTH = 240;
  private static final Pattern ID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,199}");
  private static final Pattern FORBIDDEN = Pattern.compile("[\\\\:\\p{Cntrl}]");

  private Keys() {}

  static String folder(String id) {
    return requireId(id) + "/";
  }

  static String file(String id, String name) {
    return folder(id) + requireFileName(name);
  }

  static String manifest(String id) {
    return folder(id) + MANIFEST;
  }

  static String receipts(String id) {
    return RECEIPTS + folder(id);
  }

  static String receipt(String id, String name) {
    return receipts(id) + requireFileName(name) + ".json";
  }

  static String checkpoint(String id, String name) {
    return receipts(id) + requireFileName(name) + ".checkpoint";
  }

  static boolean isId(String text) {
    return ID.matcher(text).matches();
  }

  static String requireId(String id) {
    if (!isId(id)) {
      throw new IllegalArgumentException(
          ("'%s' is not an artifact id. Use up to 200 letters, digits, dots, hyphens and"
                  + " underscores, starting with a letter or digit.")
              .formatted(id));
    }
    return id;
  }

  static String requireFileName(String name) {
    if (name.equalsIgnoreCase(MANIFEST)) {
      throw new IllegalArgumentException(
          "An artifact's file can't be named " + name + ": the store writes that one.");
    }
    if (name.length() > MAX_NAME_LENGTH) {
      throw new IllegalArgumentException(
          "A file name has at most " + MAX_NAME_LENGTH + " characters: " + name);
    }
    return requireInside(name);
  }

  static String requireInside(String path) {
    for (String part : path.split("/", -1)) {
      if (part.isBlank()
          || part.equals(".")
          || part.equals("..")
          || FORBIDDEN.matcher(part).find()) {
        throw new IllegalArgumentException(
            ("'%s' could leave its folder. Use a relative name with no empty, '.' or '..' part,"
                    + " backslash, colon or control character.")
                .formatted(path));
      }
    }
    return path;
  }
}
