"""Times w4a16 into MinIO against w4a16 to disk plus s5cmd, whole process against whole process.

usage: s3.py MODEL_FOLDER WORK_FOLDER ROUNDS MODELBERTH_COMMAND...
"""

import contextlib
import hashlib
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from collections import namedtuple
from pathlib import Path

Run = namedtuple("Run", "seconds cpu_seconds megabytes output")

model, work, rounds, modelberth = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]
disk = work / "disk"


def run(*command):
    start = time.perf_counter()
    with open(work / "stderr.txt", "w") as errors:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed:\n{(work / 'stderr.txt').read_text()}")
    resident = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, resident / 1e6, output)


def quantize(to):
    options = ["--recipe", "w4a16", "--to", str(to), "--home", str(work / "home"), "--json"]
    return run(*modelberth, "quantize", model, *options)


def s5cmd(*arguments):
    return ["s5cmd", "--endpoint-url", os.environ["AWS_ENDPOINT_URL"], *arguments]


@contextlib.contextmanager
def minio():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://{address}",
        AWS_ACCESS_KEY_ID="bench-access",
        AWS_SECRET_ACCESS_KEY="bench-secret-made-up",
        AWS_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        MINIO_ROOT_USER="bench-access",
        MINIO_ROOT_PASSWORD="bench-secret-made-up",
        MINIO_UPDATE="off",
        MINIO_CALLHOME_ENABLE="off",
        MINIO_BROWSER="off",
    )
    data = work / "minio"
    shutil.rmtree(data, ignore_errors=True)
    options = ["--address", address, "--certs-dir", str(work / "certs"), "--quiet"]
    with open(work / "minio.log", "w") as log:
        server = subprocess.Popen(["minio", "server", str(data), *options], stdout=log, stderr=log)
    try:
        while not is_ready(address):
            if server.poll() is not None:
                sys.exit(f"MinIO did not start:\n{(work / 'minio.log').read_text()}")
            time.sleep(0.1)
        yield
    finally:
        server.kill()
        server.wait()
        shutil.rmtree(data, ignore_errors=True)
        shutil.rmtree(disk, ignore_errors=True)


def is_ready(address):
    try:
        return urllib.request.urlopen(f"http://{address}/minio/health/cluster").status == 200
    except OSError:
        return False


def check_same_bytes(streamed, on_disk):
    """Reads the largest file back with s5cmd, and compares it with the one on disk."""
    name = max(streamed["files"], key=lambda file: file["size"])["name"]
    with subprocess.Popen(s5cmd("cat", streamed["location"] + name), stdout=subprocess.PIPE) as cat:
        stored = hashlib.file_digest(cat.stdout, "sha256").hexdigest()
    with open(Path(on_disk["location"]) / name, "rb") as file:
        if stored != hashlib.file_digest(file, "sha256").hexdigest():
            sys.exit(f"{name} differs between MinIO and the disk.")


def show(label, runs):
    seconds = [one.seconds for one in runs]
    cpu = statistics.median(one.cpu_seconds for one in runs)
    print(
        f"{label:<22}{statistics.median(seconds):6.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"
        f"  CPU {cpu:5.2f} s  {max(one.megabytes for one in runs):4.0f} MB resident"
    )
    return statistics.median(seconds)


with minio():
    run(*s5cmd("mb", "s3://bench"))
    # The first run hashes the source, which later ones remember, and warms the page cache.
    shutil.rmtree(disk, ignore_errors=True)
    quantize(disk)
    to_disk, copied, streamed = [], [], []
    for number in range(rounds):
        shutil.rmtree(disk)
        streamed.append(quantize(f"s3://bench/streamed-{number}"))
        to_disk.append(quantize(disk))
        artifact = json.loads(to_disk[-1].output)
        copied.append(run(*s5cmd("cp", artifact["location"] + "/", f"s3://bench/copied-{number}/")))
    check_same_bytes(json.loads(streamed[-1].output), artifact)

source = sum(file.stat().st_size for file in Path(model).glob("*.safetensors"))
written = sum(file["size"] for file in artifact["files"])
print(f"w4a16: {source / 1e9:.2f} GB in, {written / 1e9:.2f} GB out; median of {rounds} rounds")
peer = show("to disk", to_disk) + show("then s5cmd cp", copied)
ours = show("straight into MinIO", streamed)
print(f"Straight into MinIO takes {ours / peer:.2f}x the time of the two steps (target: 1.3x).")
