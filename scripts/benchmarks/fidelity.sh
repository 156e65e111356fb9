# The fidelity check of each GGUF recipe, and of models with two layers swapped, beside llama-perplexity.
need_llama
need_chat_model

"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.FidelityBenchmark "$TOOLS/models/$CHAT_MODEL" "$WORK"
rm -r "$WORK"
