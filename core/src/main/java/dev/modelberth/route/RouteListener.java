package dev.modelberth.route;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.Routing;

/**
 * Watches this host's replies on routes. It is called on the threads that ask for them, so it
 * should be quick. What it throws is logged and ignored.
 */
public interface RouteListener {
  default void onReply(Routing routing, Answer answer) {}

  /** A release gave no reply. If it was the candidate, the stable release is asked next. */
  default void onFailure(Routing routing, ChatException failure) {}
}
