package dev.modelberth.kubernetes;

/** The model server that KServe runs. */
public enum Engine {
  /** vLLM's own server, from the runtime {@code kserve-vllmserver} of KServe 0.20 and later. */
  VLLM,

  /**
   * vLLM inside the runtime {@code kserve-huggingfaceserver}, which earlier KServes have too. It
   * ignores arguments that it does not know, and serves no classifier.
   */
  HUGGING_FACE,

  /**
   * llama.cpp, for GGUF weights, with or without a GPU. KServe ships no runtime for it, so the
   * placement names an image whose entry point is {@code llama-server}.
   */
  LLAMA_CPP
}
