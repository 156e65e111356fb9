package dev.modelberth.pipeline;

import dev.modelberth.pipeline.internal.RunIds;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Something that happened in a run. All but progress are stored. */
public final class RunEvent {
  private final String runId;
  private final Instant time;
  private final Type type;
  private final String stage;
  private final String message;
  private final @Nullable Progress progress;
  private final @Nullable StageResult result;
  private final @Nullable RunStatus status;

  private RunEvent(
      String runId,
      Instant time,
      Type type,
      String stage,
      String message,
      @Nullable Progress progress,
      @Nullable StageResult result,
      @Nullable RunStatus status) {
    this.runId = runId;
    this.time = time;
    this.type = type;
    this.stage = stage;
    this.message = message;
    this.progress = progress;
    this.result = result;
    this.status = status;
  }

  /** Returns an event that carries only a message. */
  public static RunEvent of(String runId, Instant time, Type type, String stage, String message) {
    return new RunEvent(runId, time, type, stage, message, null, null, null);
  }

  /** Returns a {@link Type#PROGRESS} event. */
  public static RunEvent of(String runId, Instant time, String stage, Progress progress) {
    return new RunEvent(runId, time, Type.PROGRESS, stage, "", progress, null, null);
  }

  /** Returns a {@link Type#STAGE_ENDED} event. */
  public static RunEvent of(String runId, Instant time, StageResult result) {
    return new RunEvent(
        runId, time, Type.STAGE_ENDED, result.name(), result.reason(), null, result, null);
  }

  /** Returns a {@link Type#RUN_ENDED} event. */
  public static RunEvent of(String runId, Instant time, RunStatus status, String cause) {
    return new RunEvent(runId, time, Type.RUN_ENDED, "", cause, null, null, status);
  }

  /** The submission's id, a dot, and the run's number among that submission's runs. */
  public String runId() {
    return runId;
  }

  public String submissionId() {
    return RunIds.submissionOf(runId);
  }

  public Instant time() {
    return time;
  }

  public Type type() {
    return type;
  }

  /** The stage's name, or an empty string for an event of the whole run. */
  public String stage() {
    return stage;
  }

  /** The line, reason or cause. It may be empty. */
  public String message() {
    return message;
  }

  /** Present for {@link Type#PROGRESS}. */
  public Optional<Progress> progress() {
    return Optional.ofNullable(progress);
  }

  /** Present for {@link Type#STAGE_ENDED}. */
  public Optional<StageResult> result() {
    return Optional.ofNullable(result);
  }

  /** Present for {@link Type#RUN_ENDED}. */
  public Optional<RunStatus> status() {
    return Optional.ofNullable(status);
  }

  /** The event in a line for people, without its time or run. */
  @Override
  public String toString() {
    String subject = stage.isEmpty() ? "run" : stage;
    String detail = message.isEmpty() ? "" : ": " + message;
    if (result != null) {
      return result.toString();
    }
    return switch (type) {
      case RUN_STARTED, STAGE_STARTED -> subject + " started" + detail;
      case RUN_RESUMED -> "run resumed" + detail;
      case RUN_SUSPENDED -> "run suspended" + detail;
      case RUN_ENDED -> "run " + String.valueOf(status).toLowerCase(Locale.ROOT) + detail;
      case PROGRESS -> subject + ": " + progress;
      case WARNING -> subject + " warning" + detail;
      case RESOURCE_OWNED -> subject + " owns " + message;
      case RESOURCE_RECLAIMED -> "removed " + message;
      case RESOURCE_LEAKED -> "could not remove " + message;
      case LOG, STAGE_ENDED -> subject + detail;
    };
  }

  /** The kinds of event. Later releases may add more. */
  public enum Type {
    /** The message names the pipeline. */
    RUN_STARTED,
    /** A host continues the run. */
    RUN_RESUMED,
    /** The run stopped short of its end, because its host closed or it waits under a limit. */
    RUN_SUSPENDED,
    RUN_ENDED,
    STAGE_STARTED,
    STAGE_ENDED,
    PROGRESS,
    LOG,
    /** A planning warning, a failed attempt, a stale result or a stage that would not stop. */
    WARNING,
    RESOURCE_OWNED,
    RESOURCE_RECLAIMED,
    /** A resource could not be removed. It stays on record until it is. */
    RESOURCE_LEAKED
  }

  /** How far a stage is, in a unit such as {@code bytes} or {@code requests}. */
  public record Progress(long done, long total, String unit) {
    @Override
    public String toString() {
      return done + " of " + total + " " + unit;
    }
  }
}
