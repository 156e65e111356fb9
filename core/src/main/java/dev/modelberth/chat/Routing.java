package dev.modelberth.chat;

/**
 * Where a route sent a reply.
 *
 * @param release the submission that answers, which may be a blend
 * @param replyId names the reply in a user's feedback, on any host
 */
public record Routing(String route, String release, String replyId) {}
