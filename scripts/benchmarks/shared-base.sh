# Twenty adapters on one server of their base, beside one merged deployment, on each real engine.
# ENGINES=llama leaves out vLLM.
source "$ROOT/scripts/lib/vllm.sh"
need_llama
need_minio
need_kubernetes
need_chat_model
need_vllm
need_kserve_storage
need_peers
model=$TOOLS/models/$CHAT_MODEL
peer=$ROOT/scripts/benchmarks/shared_base.py

[ "$WORK/adapters" -nt "$peer" ] || "$PYTHON" "$peer" write "$model" "$WORK"
# The stand-in cluster is one of the tests' fixtures, and needs their libraries.
[ -f "$WORK/libraries" ] || mvn --batch-mode --quiet --non-recursive --file "$ROOT/pom.xml" \
  dependency:build-classpath -Dmdep.outputFile="$WORK/libraries"
for engine in ${ENGINES:-llama vllm}; do
  rm -rf "${WORK:?}/$engine"
  "$JAVA" -Dvllm.real=true -Dmodelberth.root="$ROOT" -cp "$BENCHMARKS:$(cat "$WORK/libraries")" \
    dev.modelberth.examples.bench.SharedBaseBenchmark "$engine" "$WORK"
  TQDM_DISABLE=1 "$PYTHON" "$peer" compare "$WORK/$engine" "$WORK"
done
