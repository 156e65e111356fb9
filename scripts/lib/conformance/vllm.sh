# Loads each recipe of every architecture, and of SmolLM2, in vLLM, and compares its
# log-probabilities with transformers' on the same files. MODELS='llama qwen*' takes only those,
# and so does RECIPES. An adapter that is merged as-is, or is served unmerged, is held to peft's.

# artifact MODEL_FOLDER RECIPE FOLDER [OPTION...]
artifact() {
  "$JAVA" -jar "$JAR" quantize "$1" --recipe "$2" --to "$work/store" --home "$work/home" "${@:4}" \
    >"$work/log" 2>&1 || fail "$(cat "$work/log")"
  mv "$work/store/$2"-* "$3/$2"
}

mkdir "$work/models/smollm2" "$work/models/smollm2-lora"
cd "$work/models"
artifacts=()
for model in ${MODELS:-*}; do
  if [ "$model" = smollm2 ]; then
    "$JAVA" -jar "$JAR" calibrate "$TOOLS/models/$CHAT_MODEL" --tokens 1024 --to "$work/imatrix.gguf" \
      --home "$work/home" >"$work/log" 2>&1 || fail "$(cat "$work/log")"
    artifact "$TOOLS/models/$CHAT_MODEL" w4a16 "$model" --calibration "$work/imatrix.gguf"
    mv "$model/w4a16" "$model/w4a16-calibrated"
    for recipe in as-is w4a16 w8a16 fp8; do artifact "$TOOLS/models/$CHAT_MODEL" $recipe "$model"; done
  elif [ "$model" = smollm2-lora ]; then
    artifact "$golden/smollm2-lora" w4a16 "$model"
  elif ! grep -qs text_config "$model/source/config.json"; then # Ours have only a stub of a tower.
    artifact "$model/source" as-is "$model"
  fi
  for recipe in ${RECIPES:-as-is w4a16 w4a16-calibrated w8a16 fp8 unmerged}; do
    if [ -d "$model/$recipe" ]; then artifacts+=("$PWD/$model/$recipe"); fi
  done
done

need_peers
"$PYTHON" "$checks/vllm/expected.py" "${artifacts[@]}"
need_vllm
# shellcheck disable=SC2086
env $VLLM_ENV "$PYTHON" "$checks/vllm/agreement.py" "${artifacts[@]}"
