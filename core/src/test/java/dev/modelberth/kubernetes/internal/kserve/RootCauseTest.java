package dev.modelberth.kubernetes.internal.kserve;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Made-up logs in vLLM's layout. {@code VllmModelsTest} has a real one. */
class RootCauseTest {
  @Test
  void aWorkersExceptionComesBeforeTheTwoThatOnlyReportIt() {
    assertThat(
            rootCause(
                """
                WARNING 12-26 09:00:00 [ops.py:1] ImportError: an optional kernel is missing
                \u001B[0;36m(Worker_TP1 pid=9)\u001B[0;0m ERROR 12-26 09:00:01 [executor.py:7] Traceback (most recent call last):
                \u001B[0;36m(Worker_TP1 pid=9)\u001B[0;0m ERROR 12-26 09:00:01 [executor.py:7] torch.OutOfMemoryError: CUDA out of memory.
                (Worker_TP1 pid=9) INFO 12-26 09:00:01 [executor.py:8] Parent process exited
                (EngineCore pid=8) Exception: WorkerProc initialization failed. See stack trace for root cause.
                (APIServer pid=1) RuntimeError: Engine core initialization failed. See root cause above.
                """))
        .contains("torch.OutOfMemoryError: CUDA out of memory.");
  }

  @Test
  void theApiServersOwnExceptionKeepsItsFurtherLines() {
    assertThat(
            rootCause(
                """
                (APIServer pid=1) pydantic_core._pydantic_core.ValidationError: 1 validation error for ModelConfig
                (APIServer pid=1)   Value error, Model architectures ['Pony'] are not supported
                sys:1: DeprecationWarning: unrelated
                """))
        .contains(
            "pydantic_core._pydantic_core.ValidationError: 1 validation error for ModelConfig Value error, Model architectures ['Pony'] are not supported");
  }

  @Test
  void aLogWithNoExceptionHasNone() {
    assertThat(RootCause.in(List.of("llama_model_load: error loading model"))).isEmpty();
  }

  private static Optional<String> rootCause(String log) {
    return RootCause.in(log.lines().toList());
  }
}
