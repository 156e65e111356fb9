# Checks our token ids and our GGUF vocabulary against the tokenizers that Mistral, Meta and Alibaba publish.
need_python tokenizers "mistral-common[sentencepiece]" llama-models dashscope transformers protobuf
"$PYTHON" "$checks/published.py" "$work/wide" "$ROOT/LICENSE" "$JAVA" -jar "$JAR"
