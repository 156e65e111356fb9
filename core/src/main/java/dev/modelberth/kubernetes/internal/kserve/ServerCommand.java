package dev.modelberth.kubernetes.internal.kserve;

import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.internal.LlamaArguments;
import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.kubernetes.Engine;
import dev.modelberth.kubernetes.internal.Checks;
import dev.modelberth.kubernetes.internal.client.ObjectNames;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.ArtifactFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** The engine for a request and its arguments. Making one refuses what could never come up. */
record ServerCommand(Engine engine, List<String> arguments) {
  static final int PORT = 8080;

  /** Where KServe puts the weights. */
  private static final String MODELS = "/mnt/models/";

  static ServerCommand of(DeploymentRequest request, PlacementSpec placement) {
    boolean gguf =
        request
            .format()
            .map(format -> format == ArtifactFormat.GGUF)
            .orElse(placement.engine().orElse(Engine.VLLM) == Engine.LLAMA_CPP);
    Engine engine = placement.engine().orElse(gguf ? Engine.LLAMA_CPP : Engine.VLLM);
    if (gguf != (engine == Engine.LLAMA_CPP)) {
      throw new DeploymentRefusedException(
          gguf
              ? "vLLM is not given GGUF weights. Use w4a16, w8a16, fp8 or as-is, or Engine.LLAMA_CPP."
              : "llama.cpp loads only GGUF. Use q8_0, q4_0, q4_k_m or bf16, or Engine.VLLM.");
    }
    Readiness.requireContext(request, modelContext(request), "The model");
    List<String> arguments = gguf ? llamaCpp(request, placement) : vllm(request, placement, engine);
    arguments.addAll(placement.arguments());
    return new ServerCommand(engine, List.copyOf(arguments));
  }

  private static List<String> llamaCpp(DeploymentRequest request, PlacementSpec placement) {
    if (placement.image().isEmpty()) {
      throw new DeploymentRefusedException(
          "GGUF weights need llama.cpp, for which KServe has no runtime. Give the placement an image"
              + " whose entry point is llama-server, or use a recipe for vLLM, such as w4a16.");
    }
    if (placement.runtime().isPresent() || placement.contextLength().isPresent()) {
      throw new DeploymentRefusedException(
          "A placement's runtime and contextLength are for vLLM, and these weights are GGUF.");
    }
    String file = request.artifact().map(LlamaArguments::modelFile).orElse("model.gguf");
    List<String> arguments = new ArrayList<>();
    arguments.addAll(
        List.of("--model", MODELS + file, "--alias", ObjectNames.object(request.name())));
    arguments.addAll(List.of("--host", "0.0.0.0", "--port", Integer.toString(PORT)));
    arguments.addAll(LlamaArguments.of(request, OptionalInt.empty()));
    if (placement.gpu().isEmpty()) {
      // It would start a thread for each of the node's cores, and then be throttled to its limit.
      int cores = (int) Math.ceil(Checks.amount(placement.pod().cpu()));
      arguments.addAll(List.of("--threads", Integer.toString(cores)));
    }
    return arguments;
  }

  private static List<String> vllm(
      DeploymentRequest request, PlacementSpec placement, Engine engine) {
    if (engine == Engine.HUGGING_FACE && Readiness.isClassifier(request)) {
      throw new DeploymentRefusedException(
          "KServe's Hugging Face runtime has no /classify route. Use Engine.VLLM for a classifier.");
    }
    if (placement.onOtherGpu() && placement.image().isEmpty() && placement.runtime().isEmpty()) {
      throw new DeploymentRefusedException(
          ("KServe would run its CPU image on %s. Give the placement an image or a runtime of vLLM"
                  + " built for that GPU, such as a ROCm one.")
              .formatted(placement));
    }
    Readiness.requireSampling(request, Dialect.VLLM);
    request.model().ifPresent(model -> requireHeadsDivide(model, placement.tensorParallel()));
    List<String> arguments = new ArrayList<>();
    String contextOption = engine == Engine.HUGGING_FACE ? "--max_model_len=" : "--max-model-len=";
    arguments.add(contextOption + context(request, placement));
    arguments.add("--tensor-parallel-size=" + placement.tensorParallel());
    if (placement.gpuCount() > placement.tensorParallel()) {
      arguments.add(
          "--pipeline-parallel-size=" + placement.gpuCount() / placement.tensorParallel());
    }
    return arguments;
  }

  private static long context(DeploymentRequest request, PlacementSpec placement) {
    int most = modelContext(request) > 0 ? modelContext(request) : Integer.MAX_VALUE;
    if (placement.contextLength().isPresent()) {
      int chosen = placement.contextLength().getAsInt();
      Readiness.requireContext(request, chosen, "The placement");
      if (chosen > most) {
        throw new DeploymentRefusedException(
            "The placement's contextLength is %s, and vLLM refuses more than the model's %s."
                .formatted(chosen, most));
      }
      return chosen;
    }
    GenerationParams generation = request.generation();
    long output = Readiness.isClassifier(request) ? 0 : generation.maxOutputTokens();
    return Math.min(generation.maxInputTokens() + output, most);
  }

  /** vLLM gives each GPU whole heads, and copies a key-value head where there are too few. */
  private static void requireHeadsDivide(ModelInfo model, int gpus) {
    int shared = Math.max(1, model.keyValueHeads());
    if (model.attentionHeads() % gpus != 0
        || Math.max(shared, gpus) % Math.min(shared, gpus) != 0) {
      throw new DeploymentRefusedException(
          ("vLLM can't split the %s attention heads and %s key-value heads of %s over %s GPUs."
                  + " Change the placement's GPU count or tensorParallel.")
              .formatted(
                  model.attentionHeads(), model.keyValueHeads(), model.architecture(), gpus));
    }
  }

  private static int modelContext(DeploymentRequest request) {
    return request.model().map(ModelInfo::contextLength).orElse(0);
  }
}
