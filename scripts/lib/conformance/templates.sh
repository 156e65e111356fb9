# Chat templates: what transformers renders, for ChatTemplateConformanceTest.
"$PYTHON" "$checks/templates.py" "$ROOT/formatters/src/test/resources" "$ROOT/../shared/templates"
