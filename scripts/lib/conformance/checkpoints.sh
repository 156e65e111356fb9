# Converts adapters, pickles and FP8 checkpoints that peft and torch themselves saved, and writes the
# pickles that the tests read.
need_peers
"$PYTHON" "$checks/checkpoints.py" "$work/models" "$golden" "$JAVA" -jar "$JAR"
