# An adapter of rank 64 on every projection to w4a16, beside peft's merge followed by llm-compressor.
need_peers
need_chat_model

model=$WORK/nemo-${LAYERS:=4}
"$PYTHON" "$ROOT/scripts/benchmarks/nemo_shaped.py" "$TOOLS/models/$CHAT_MODEL" "$LAYERS" "$model"
"$PYTHON" "$ROOT/scripts/benchmarks/adapter.py" "$JAVA" "$JAR" "$WORK" "$model"
