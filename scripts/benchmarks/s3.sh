# w4a16 straight into MinIO, beside quantizing to disk and then copying with s5cmd.
need_minio
need_peers
need_chat_model
model=$TOOLS/bench/quantize/nemo-${LAYERS:-4}
[ -f "$model/config.json" ] ||
  "$PYTHON" "$ROOT/scripts/benchmarks/nemo_shaped.py" "$TOOLS/models/$CHAT_MODEL" "${LAYERS:-4}" "$model"
"$PYTHON" "$ROOT/scripts/benchmarks/s3.py" "$model" "$WORK" "${ROUNDS:-3}" "$JAVA" -jar "$JAR"
