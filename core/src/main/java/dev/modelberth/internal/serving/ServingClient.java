package dev.modelberth.internal.serving;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.inference.Endpoint;

/** A chat at one endpoint, and its replies in progress. */
record ServingClient(Endpoint endpoint, ModelChat chat, InProgress replies) {
  /** Takes no more replies, and gives those in progress the time of one reply. */
  void retire() {
    replies.retire(chat.deadline());
  }

  void closeWhenDrained() {
    try {
      replies.awaitDrained();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    chat.close();
  }
}
