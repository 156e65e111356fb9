package dev.modelberth.internal.serving;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.inference.Endpoint;
import java.util.concurrent.TimeUnit;

/** A chat at one endpoint, which counts its replies in progress so that they can finish. */
final class ServingClient {
  private final Endpoint endpoint;
  private final ModelChat chat;
  private int inProgress;
  private boolean retired;

  ServingClient(Endpoint endpoint, ModelChat chat) {
    this.endpoint = endpoint;
    this.chat = chat;
  }

  Endpoint endpoint() {
    return endpoint;
  }

  ModelChat chat() {
    return chat;
  }

  /** False once it is retired. Otherwise {@link #exit} must follow. */
  synchronized boolean enter() {
    inProgress += retired ? 0 : 1;
    return !retired;
  }

  synchronized void exit() {
    inProgress--;
    notifyAll();
  }

  /** Takes no more replies. */
  synchronized void retire() {
    retired = true;
  }

  synchronized boolean isIdle() {
    return inProgress == 0;
  }

  /** Gives the replies in progress the time of one reply, and then closes. */
  void closeWhenIdle() {
    try {
      awaitIdle(System.nanoTime() + chat.deadline().toNanos());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    chat.close();
  }

  private synchronized void awaitIdle(long until) throws InterruptedException {
    while (inProgress > 0 && until - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, until - System.nanoTime());
    }
  }
}
