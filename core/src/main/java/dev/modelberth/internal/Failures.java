package dev.modelberth.internal;

/** Turns an exception into the sentence that a person reads. */
public final class Failures {
  private Failures() {}

  /** Its message. The class is named too where the message alone would explain nothing. */
  public static String describe(Throwable failure) {
    String message = failure.getMessage();
    boolean bare =
        failure instanceof Error
            || failure instanceof NullPointerException
            || failure instanceof IndexOutOfBoundsException
            || failure instanceof java.nio.file.FileSystemException;
    return message == null || message.isBlank() || bare ? failure.toString() : message;
  }
}
