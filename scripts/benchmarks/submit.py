"""Times `submit` outside its stress stage: start-up, download, quantizing, serving, teardown."""

import json
import subprocess
import sys
import time

command, model, home = sys.argv[1:]
small = ["--max-input-tokens", "256", "--max-output-tokens", "16", "--requests", "1"]

for label in ("first", "second"):
    started = time.monotonic()
    done = subprocess.run(
        [command, "submit", model, "--json", "--home", home, *small], capture_output=True, text=True
    )
    whole = time.monotonic() - started
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    stages = {stage["name"]: stage for stage in json.loads(done.stdout)["stages"]}
    upload, deploy = stages["upload"], stages["deploy"]
    print(
        f"{label} submit: {whole - stages['stress']['seconds']:.1f} s outside the stress stage"
        f" (upload {upload['outcome']} in {upload['seconds']:.1f} s,"
        f" deploy in {deploy['seconds']:.1f} s)"
    )
