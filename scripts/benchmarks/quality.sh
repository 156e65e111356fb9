# KL divergence from the unquantized chat model, beside llm-compressor's and llama-quantize's.
# RECIPES sets which recipes run. With all of them it also draws docs/images/quality.svg.
# AWQ and GPTQ take a quarter of an hour, so their results are kept in .tools/bench/quality.
need_llama
need_peers
need_chat_model
base=${CHAT_MODEL%-Instruct}
need_model "$base" config.json model.safetensors tokenizer.json tokenizer_config.json

export TQDM_DISABLE=1 TRANSFORMERS_VERBOSITY=error HF_HUB_DISABLE_PROGRESS_BARS=1
# shellcheck disable=SC2086
"$PYTHON" "$ROOT/scripts/benchmarks/quality.py" "$JAVA" "$JAR" "$WORK" \
  "$TOOLS/models/$CHAT_MODEL" "$TOOLS/models/$base" "$ROOT" ${RECIPES:-}
