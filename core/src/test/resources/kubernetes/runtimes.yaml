# How KServe 0.21's published ClusterServingRuntimes start their servers (github.com/kserve/kserve,
# config/runtimes, Apache-2.0): the fields of each container that the stand-in kubelet acts on.
kserve-vllmserver:
  image: vllm/vllm-openai:v0.21.0
  command: [python, -m, vllm.entrypoints.openai.api_server]
  args: [--port=8080, "--served-model-name={{.Name}}", --model=/mnt/models]
  env:
    - {name: LMCACHE_USE_EXPERIMENTAL, value: "True"}
    - {name: HF_HOME, value: /tmp}
    - {name: VLLM_CONFIG_ROOT, value: /tmp}
  readinessProbe:
    httpGet: {path: /v1/models, port: 8080}
kserve-huggingfaceserver:
  image: kserve/huggingfaceserver:v0.21.0
  args: ["--model_name={{.Name}}"]
