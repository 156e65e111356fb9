# KL divergence from the unquantized chat model, beside llm-compressor's and llama-quantize's.
# RECIPES sets which recipes run.
need_llama
need_peers
need_chat_model

export TQDM_DISABLE=1 TRANSFORMERS_VERBOSITY=error HF_HUB_DISABLE_PROGRESS_BARS=1
# shellcheck disable=SC2086
"$PYTHON" "$ROOT/scripts/benchmarks/quality.py" "$JAVA" "$JAR" "$WORK" \
  "$TOOLS/models/$CHAT_MODEL" "$ROOT" ${RECIPES:-w4a16 q8_0 q4_0 q4_k_m}
