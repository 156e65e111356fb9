package dev.modelberth.calibration;

import org.jspecify.annotations.Nullable;

/** llama-imatrix failed. The message has its exit code and last lines. */
public final class CalibrationException extends RuntimeException {
  CalibrationException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
