package dev.modelberth.examples.api;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Compares two {@link ApiDump}s. */
final class ApiChanges {
  private ApiChanges() {}

  /**
   * What would break a program written against the first: a type or member that is gone or changed,
   * or a new method that its implementation of an interface lacks.
   */
  static List<String> breaks(String released, String current) {
    Map<String, Set<String>> types = membersByType(current);
    List<String> breaks = new ArrayList<>();
    membersByType(released)
        .forEach(
            (type, before) -> {
              Set<String> after = types.get(type);
              if (after == null) {
                breaks.add(type + " is gone or changed");
                return;
              }
              before.stream()
                  .filter(member -> after.stream().noneMatch(now -> serves(now, member)))
                  .filter(member -> !after.contains(member.replaceFirst("^abstract ", "")))
                  .forEach(member -> breaks.add(type + " lost " + member));
              after.stream()
                  .filter(member -> member.startsWith("abstract ") && !before.contains(member))
                  .forEach(member -> breaks.add(type + " gained " + member));
            });
    return breaks;
  }

  /** A parameter that now takes null breaks no caller. */
  private static boolean serves(String now, String before) {
    return now.equals(before) || now.replaceAll("(?<=\\(|, )@Nullable ", "").equals(before);
  }

  private static Map<String, Set<String>> membersByType(String dump) {
    Map<String, Set<String>> types = new LinkedHashMap<>();
    for (String block : dump.split("\\R\\R", -1)) {
      List<String> lines = block.lines().map(String::strip).toList();
      if (!lines.isEmpty()) {
        // A supertype is held like a member: a type may gain one, and may lose none.
        String[] header = lines.get(0).split(" : ", 2);
        Set<String> members = new LinkedHashSet<>(lines.subList(1, lines.size()));
        if (header.length == 2) {
          Stream.of(header[1].split(", ", -1)).forEach(type -> members.add("supertype " + type));
        }
        types.put(header[0], members);
      }
    }
    return types;
  }
}
