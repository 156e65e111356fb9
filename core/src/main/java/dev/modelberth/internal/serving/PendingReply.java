package dev.modelberth.internal.serving;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** A reply that is being fetched on a thread of its own, which {@link #close} ends. */
public final class PendingReply implements AutoCloseable {
  private final Thread thread;
  private final CompletableFuture<Reply> reply;

  public PendingReply(Chat chat, Conversation conversation) {
    CompletableFuture<Chat> started = new CompletableFuture<>();
    reply = started.thenApply(model -> model.reply(conversation));
    thread = new Thread(() -> started.complete(chat), "modelberth-battle");
    thread.setDaemon(true);
    thread.start();
  }

  /** Returns or throws as the chat does, and so within its deadline. */
  public Reply await() {
    join();
    try {
      return reply.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  @Override
  public void close() {
    thread.interrupt();
    join();
  }

  /** Waits for the thread, and passes an interrupt on to it. */
  private void join() {
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
        thread.interrupt();
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
