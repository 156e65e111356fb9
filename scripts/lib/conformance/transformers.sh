# Loads our w4a16, w8a16 and fp8 output of every architecture in transformers, and writes the golden
# values that the llama-server tests compare with.
need_peers
"$PYTHON" "$checks/tokens.py" "$TOOLS/models" "$golden"
"$PYTHON" "$checks/logits.py" "$work/models" "$TOOLS/models" "$golden"
