# The quantizer beside llama-quantize, llm-compressor and cp, on weights in Mistral Nemo's shapes.
# LAYERS sets the model's size, and RECIPES which recipes run.
need_llama
need_peers
need_chat_model

model=$WORK/nemo-${LAYERS:=4}
"$PYTHON" "$ROOT/scripts/benchmarks/nemo_shaped.py" "$TOOLS/models/$CHAT_MODEL" "$LAYERS" "$model"
# shellcheck disable=SC2086
"$PYTHON" "$ROOT/scripts/benchmarks/quantize.py" "$JAVA" "$JAR" "$WORK" "$model" \
  ${RECIPES:-q8_0 q4_0 q4_k_m w4a16 q4_0+imatrix q4_k_m+imatrix}
