need_model unitary/toxic-bert config.json model.safetensors special_tokens_map.json \
  tokenizer_config.json vocab.txt
