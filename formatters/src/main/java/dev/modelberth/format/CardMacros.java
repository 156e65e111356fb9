package dev.modelberth.format;

import dev.modelberth.internal.base.TextFiles;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills in a card's macros, in one pass: a name that looks like a macro stays as it is. */
final class CardMacros {
  /** A macro's argument may hold the macros of the two names. */
  private static final Pattern MACRO =
      Pattern.compile(
          "(?i)<(bot|char|user)>|\\{\\{ *+(//|\\w++) *+:{0,2}+((?:[^{}]++|\\{\\{(?:char|user)}}){0,100}+)}}");

  private static final Pattern DICE = Pattern.compile("(?i)(?:([1-9]\\d?)?d)?([1-9]\\d{0,5})");
  private static final int MAX_CHARS = 16 << 20;

  private final String botName;
  private final String userName;
  private final Random random;
  private final Set<String> unknown = new LinkedHashSet<>();
  private long written;

  CardMacros(String botName, String userName) {
    this.botName = botName;
    this.userName = userName;
    this.random = new Random(botName.hashCode());
  }

  String expand(String text) {
    return MACRO
        .matcher(text)
        .replaceAll(
            macro -> {
              String value = valueOf(macro);
              written += value.length();
              TextFiles.requireSize("The text of the card's macros", written, MAX_CHARS);
              return Matcher.quoteReplacement(value);
            });
  }

  /** The macros that were met and left alone. */
  Set<String> unknown() {
    return unknown;
  }

  private String valueOf(MatchResult macro) {
    String name =
        Objects.requireNonNullElse(macro.group(1), macro.group(2)).toLowerCase(Locale.ROOT);
    String argument = Objects.requireNonNullElse(macro.group(3), "");
    Matcher dice = DICE.matcher(argument.strip());
    return switch (name) {
      case "char", "bot" -> botName;
      case "user" -> userName;
      case "//", "comment", "hidden_key", "original" -> "";
      case "newline" -> "\n";
      case "reverse" -> new StringBuilder(expand(argument)).reverse().toString();
      case "random", "pick" -> expand(choose(argument));
      case "roll" -> dice.matches() ? roll(dice) : leave(name, macro);
      default -> leave(name, macro);
    };
  }

  private String choose(String list) {
    String[] options = list.split(list.contains("::") ? "::" : "(?<!\\\\),", -1);
    return options[random.nextInt(options.length)].replace("\\,", ",").strip();
  }

  private String roll(Matcher dice) {
    int count = dice.group(1) == null ? 1 : Integer.parseInt(dice.group(1));
    return String.valueOf(random.ints(count, 1, Integer.parseInt(dice.group(2)) + 1).sum());
  }

  private String leave(String name, MatchResult macro) {
    unknown.add("{{" + name + "}}");
    return macro.group();
  }
}
