# Checks Mistral's own vocabularies in llama.cpp.
need_python mistral "mistral-common[sentencepiece]"
"$PYTHON" "$checks/mistral.py" "$work/wide" "$ROOT/LICENSE" "$JAVA" -jar "$JAR"
