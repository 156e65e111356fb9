# Shared by the scripts: finds or installs programs, peers and models. Everything that it installs
# goes into .tools/, which git ignores. Its own messages go to standard error.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TOOLS=$ROOT/.tools
JAR=$ROOT/examples/target/modelberth.jar
JAVA=${JAVA_HOME:+$JAVA_HOME/bin/}java
CHAT_MODEL=HuggingFaceTB/SmolLM2-135M-Instruct

# Without these, the AWS SDK and DJL call the cloud metadata address.
export AWS_EC2_METADATA_DISABLED=true OPT_OUT_TRACKING=true DJL_OFFLINE=true
export HF_HUB_DISABLE_TELEMETRY=1 VLLM_NO_USAGE_STATS=1

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# need FOLDER "PROGRAMS" "CONDA PACKAGES" "HOMEBREW FORMULAE"
# Puts the programs on the PATH, installing them into .tools/FOLDER if any is missing.
need() {
  local prefix=$TOOLS/$1 programs=$2 packages=$3 formulae=${4:-} manager
  PATH=$PATH:$prefix/bin
  have_all "$programs" && return
  for manager in micromamba mamba conda; do
    have $manager || continue
    say "Installing $packages from conda-forge into $prefix"
    # shellcheck disable=SC2086
    $manager create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      $packages >&2 || fail "$manager could not install $packages."
    return
  done
  if [ -n "$formulae" ] && have brew; then
    # shellcheck disable=SC2086
    brew install $formulae >&2 && have_all "$programs" && return
  fi
  fail "Not on the PATH: $programs. Install $packages, or install micromamba, mamba or" \
    "conda${formulae:+, or Homebrew,} and run this again."
}

have_all() {
  local program
  for program in $1; do have "$program" || return 1; done
}

need_llama() { need llama llama-server llama.cpp llama.cpp; }
need_minio() { need minio "minio s5cmd" "minio-server s5cmd" "minio s5cmd"; }
need_nginx() { need nginx nginx nginx nginx; }
need_postgresql() { need postgresql "initdb postgres" postgresql postgresql; }
need_kubernetes() {
  need kubernetes "etcd kube-apiserver kube-controller-manager kubectl openssl" \
    "etcd kubernetes-server kubernetes-client openssl"
}

# need_python FOLDER PACKAGE...
# Installs the packages into the virtual environment .tools/FOLDER, and sets PYTHON to its Python.
need_python() {
  local prefix=$TOOLS/$1
  shift
  PYTHON=$prefix/bin/python
  [ "$(cat "$prefix/installed" 2>/dev/null)" = "$*" ] && return
  say "Installing $* into $prefix"
  python3 -m venv "$prefix" && "$PYTHON" -m pip install --quiet uv >&2 &&
    "$PYTHON" -m uv pip install --quiet --compile-bytecode --python "$PYTHON" "$@" >&2 ||
    fail "Could not install $*. They need Python 3.11 or later."
  echo "$*" >"$prefix/installed"
}

# The Python libraries that the benchmarks and the conformance check compare with.
need_peers() {
  need_python peers llmcompressor peft gguf evalica pandas scipy sentencepiece jinja2
}

# need_model REPOSITORY FILE...
# Downloads the files into .tools/models/REPOSITORY.
need_model() {
  local repository=$1 folder=$TOOLS/models/$1 file
  shift
  mkdir -p "$folder"
  for file in "$@"; do
    [ -f "$folder/$file" ] && continue
    say "Downloading $repository/$file"
    curl --fail --silent --show-error --location --retry 3 --output "$folder/$file.part" \
      "${HF_ENDPOINT:-https://huggingface.co}/$repository/resolve/main/$file" ||
      fail "Could not download $repository/$file."
    mv "$folder/$file.part" "$folder/$file"
  done
}

need_chat_model() {
  need_model $CHAT_MODEL config.json generation_config.json model.safetensors \
    special_tokens_map.json tokenizer.json tokenizer_config.json
}

# need_jar [FOLDER...]
# Builds examples/target/modelberth.jar if it is missing, or older than a source or a file in those.
need_jar() {
  if [ -f "$JAR" ] && [ -z "$(find "$ROOT"/pom.xml "$ROOT"/*/pom.xml "$ROOT"/*/src/main "$@" \
    -newer "$JAR" -print -quit)" ]; then
    return
  fi
  have mvn || fail "Install Maven 3.8 or later, and JDK 17 or later."
  say "Building Modelberth"
  (cd "$ROOT" && mvn --batch-mode --quiet -DskipTests package >&2) || fail "The build failed."
}
