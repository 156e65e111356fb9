package dev.modelberth.store;

/** How an artifact holds its weights, which decides the engines that can load it. */
public enum ArtifactFormat {
  /** A GGUF file, for llama.cpp. */
  GGUF,
  /** Safetensors files in the compressed-tensors layout, for vLLM. */
  COMPRESSED_TENSORS,
  /** Safetensors files in any other layout, copied as they were published. */
  SAFETENSORS,

  /** No weights, but llama.cpp's importance matrix, to calibrate a recipe with. */
  IMATRIX
}
