package dev.modelberth.route;

/** What a user made of a reply. */
public enum Feedback {
  THUMB_UP,
  THUMB_DOWN,
  /** The user asked for another reply in its place. */
  REGENERATE
}
