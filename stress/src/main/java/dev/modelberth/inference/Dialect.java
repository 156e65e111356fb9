package dev.modelberth.inference;

/** Which server is behind an {@link Endpoint}. The same parameter has other names on each. */
public enum Dialect {
  /**
   * Any server with OpenAI's routes. It is sent only OpenAI's own fields, so {@code top_k}, {@code
   * min_p} and stop token ids do not apply.
   */
  OPENAI,

  /** vLLM, alone or behind KServe. */
  VLLM,

  /** llama.cpp's {@code llama-server}. */
  LLAMA_CPP
}
