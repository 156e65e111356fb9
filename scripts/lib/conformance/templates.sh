# Chat templates: what transformers renders, for ChatTemplateConformanceTest.
need_peers
"$PYTHON" "$checks/templates.py" "$ROOT/formatters/src/test/resources" "$ROOT/../shared/templates"
