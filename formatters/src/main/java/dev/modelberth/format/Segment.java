package dev.modelberth.format;

import static java.util.Objects.requireNonNull;

/**
 * A stretch of a prompt, and whether it may hold control tokens.
 *
 * @param trusted true for a template's own text, and false for anything that a user could type
 */
public record Segment(String text, boolean trusted) {
  public Segment {
    requireNonNull(text, "text");
  }
}
