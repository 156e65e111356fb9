need_model google-t5/t5-small tokenizer.json tokenizer_config.json
need_model FacebookAI/xlm-roberta-base tokenizer.json tokenizer_config.json
