package dev.modelberth.internal.serving;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import dev.modelberth.internal.base.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** A reply that is being fetched on a thread of its own, which {@link #close} ends. */
public final class PendingReply implements AutoCloseable {
  private final Thread thread;
  private final CompletableFuture<Reply> reply;

  public PendingReply(Chat chat, Conversation conversation) {
    CompletableFuture<Chat> started = new CompletableFuture<>();
    reply = started.thenApply(model -> model.reply(conversation));
    thread = Threads.daemon("battle", () -> started.complete(chat));
    thread.start();
  }

  /** Returns or throws as the chat does, and so within its deadline. */
  public Reply await() {
    try {
      return reply.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ChatException(ChatException.Reason.INTERRUPTED, "The battle was interrupted.", e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause
          ? cause
          : new IllegalStateException(e.getCause());
    }
  }

  @Override
  public void close() {
    thread.interrupt();
    Threads.join(thread);
  }
}
