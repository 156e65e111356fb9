# Time and resident memory of w4a16 on one model, on one of ten times its size, and on a layer of
# 160 experts. Needs 20 GB of disk, and 15 GB of free memory to keep a source in the page cache.
need_peers
need_chat_model

generate() { "$PYTHON" "$ROOT/scripts/benchmarks/nemo_shaped.py" "$TOOLS/models/$CHAT_MODEL" "$@"; }
generate 1 "$WORK/nemo-1"
generate 19 "$WORK/nemo-19"
generate 1 "$WORK/experts-160" 160
"$PYTHON" "$ROOT/scripts/benchmarks/quantize_scale.py" "$JAVA" "$JAR" "$WORK"
rm -r "$WORK/nemo-19" "$WORK/experts-160"
