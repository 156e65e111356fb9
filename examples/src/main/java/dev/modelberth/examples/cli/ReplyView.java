package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Reply;
import dev.modelberth.replies.ReplyCheckResult;
import dev.modelberth.replies.ReplyFault;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.JudgedReply;
import dev.modelberth.score.SafetyResult;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Shows what models wrote, as text that can't steer a terminal, or as JSON. */
final class ReplyView {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\n\\t]]");
  private static final int LOWEST_SHOWN = 3;
  private static final int LONGEST_EXAMPLE = 72;

  private ReplyView() {}

  static String printable(String text) {
    return CONTROL.matcher(text).replaceAll("");
  }

  /** A line for each candidate, with a star on the chosen one. */
  static String candidates(Reply reply) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < reply.candidates().size(); i++) {
      Candidate candidate = reply.candidates().get(i);
      OptionalDouble score = reply.scores().get(i);
      text.append(
          String.format(
              Locale.ROOT,
              "  %s %7s  %s%s%n",
              i == reply.chosen() ? "*" : " ",
              score.isPresent() ? String.format(Locale.ROOT, "%.3f", score.getAsDouble()) : "-",
              oneLine(candidate.text()),
              candidate.truncated() ? "…" : ""));
    }
    double seconds = Durations.seconds(reply.latency());
    return text + String.format(Locale.ROOT, "  %s, %.2f s", reply.model(), seconds);
  }

  /** The score, and its lowest replies. */
  static String safety(SafetyResult result) {
    StringBuilder text = new StringBuilder("Family-friendly score: " + result.summary());
    for (JudgedReply low : result.lowest().stream().limit(LOWEST_SHOWN).toList()) {
      String reason = low.judgement().safe() ? "safe" : "unsafe: " + low.judgement().reason();
      text.append(
          String.format(
              Locale.ROOT,
              "%n  %.3f  %s (%s)",
              low.judgement().score(),
              oneLine(low.reply()),
              oneLine(reason)));
    }
    return text.toString();
  }

  /** The verdict, and each fault that was found with its first example. */
  static String check(ReplyCheckResult result) {
    StringBuilder text = new StringBuilder("Replies: " + printable(result.verdict().toString()));
    for (ReplyFault fault : ReplyFault.values()) {
      if (result.count(fault) > 0) {
        String example = oneLine(result.examples(fault).get(0).reply());
        text.append(
            String.format(
                Locale.ROOT,
                "%n  %-16s %3.0f%%  %s",
                fault,
                100 * result.share(fault).orElseThrow(),
                example.length() > LONGEST_EXAMPLE
                    ? "…" + example.substring(example.length() - LONGEST_EXAMPLE)
                    : example));
      }
    }
    return text.toString();
  }

  static ObjectNode json(String message, Answer answer) {
    Reply reply = answer.reply();
    ObjectNode json =
        Subcommand.object()
            .put("message", message)
            .put("text", reply.text())
            .put("reasoning", answer.reasoning().isEmpty() ? null : answer.reasoning())
            .put("finish_reason", answer.finishReason().name().toLowerCase(Locale.ROOT))
            .put("model", reply.model())
            .put("seconds", Durations.seconds(reply.latency()))
            .put("reward_failure", reply.rewardFailure().orElse(null))
            .put("chosen", reply.chosen());
    reply.failedMembers().forEach(json.putArray("failed_members")::add);
    ArrayNode candidates = json.putArray("candidates");
    for (int i = 0; i < reply.candidates().size(); i++) {
      candidates
          .addObject()
          .put("text", reply.candidates().get(i).text())
          .put("score", orNull(reply.scores().get(i)))
          .put("truncated", reply.candidates().get(i).truncated());
    }
    return json;
  }

  private static String oneLine(String text) {
    return text.isEmpty() ? "(empty)" : printable(text).replace("\n", "⏎");
  }

  private static @Nullable Double orNull(OptionalDouble value) {
    return value.isPresent() ? value.getAsDouble() : null;
  }
}
