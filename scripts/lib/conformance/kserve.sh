# Releases through MinIO, our own manifest and KServe's real downloader to the real vLLM, and records
# its answers for scripts/test to replay. TESTS=VllmChatTest runs only that class.
need_vllm
need_kserve_storage
"$ROOT/scripts/test" test --projects core --also-make -Dvllm.real=true -Dtest="${TESTS:-Vllm*Test}" \
  -Dsurefire.failIfNoSpecifiedTests=false
