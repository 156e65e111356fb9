"""Runs three load generators against the same servers, and prints what each of them reports."""

import contextlib
import grp
import json
import os
import pathlib
import socket
import subprocess
import sys
import time

WORK, TOOLS, TOKENIZER = (pathlib.Path(arg) for arg in sys.argv[1:4])
JAVA, JAR = sys.argv[4:6]
SECONDS = 10
INPUT_TOKENS, OUTPUT_TOKENS = 128, 16
FIRST_TOKEN_MS, TOKEN_GAP_MS = 200, 50

COMPLETION = {
    "id": "c",
    "object": "text_completion",
    "created": 1,
    "model": "m",
    "choices": [{"index": 0, "text": " word" * OUTPUT_TOKENS, "finish_reason": "length"}],
    "usage": {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    },
}


def run(name, *command):
    """Runs a tool, and returns its standard output."""
    log = WORK / f"{name}.log"
    with log.open("w") as errors:
        done = subprocess.run(
            [str(part) for part in command],
            cwd=WORK,
            env=os.environ | {"HF_DATASETS_OFFLINE": "1"},
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
        errors.write(done.stdout)
    if done.returncode != 0:
        sys.exit(f"{name} failed. See {log}.")
    return done.stdout


# Each tool returns its successes a second and, for streams, its median time to first token in ms.


def modelberth(url, concurrency, stream):
    result = json.loads(
        run(
            "modelberth", JAVA, "-jar", JAR, "stress", url, "--json", "--model", "m",
            "--duration", f"{SECONDS}s", "--concurrency", concurrency,
            "--input-tokens", INPUT_TOKENS, "--output-tokens", OUTPUT_TOKENS,
            *(["--stream"] if stream else []),
        )
    )
    return result["throughput"], stream and result["ttft"]["p50"] * 1000


def aiperf(url, concurrency, stream):
    run(
        "aiperf", TOOLS / "aiperf/bin/aiperf", "profile", "--url", url, "--model", "m",
        "--no-gpu-telemetry", "--no-server-metrics", "--ui", "none",
        "--endpoint-type", "completions", "--tokenizer", TOKENIZER, "--use-server-token-count",
        "--benchmark-duration", SECONDS, "--concurrency", concurrency,
        "--isl", INPUT_TOKENS, "--osl", OUTPUT_TOKENS, "--artifact-dir", WORK / "aiperf",
        *(["--streaming"] if stream else []),
    )
    result = json.loads((WORK / "aiperf/profile_export_aiperf.json").read_text())
    return result["request_throughput"]["avg"], stream and result["time_to_first_token"]["p50"]


def guidellm(url, concurrency, stream):
    report = WORK / "guidellm.json"
    backend = {"kind": "openai_http", "target": url, "model": "m", "stream": stream}
    backend |= {"request_format": "/v1/completions", "validate_backend": False}
    run(
        "guidellm", TOOLS / "guidellm/bin/guidellm", "run", "--backend", json.dumps(backend),
        "--profile", f"kind=concurrent,streams={concurrency}",
        "--constraint", f"kind=max_duration,seconds={SECONDS}",
        "--tokenizer", f"kind=huggingface_auto,model={TOKENIZER}",
        "--data", f"kind=synthetic_text,prompt_tokens={INPUT_TOKENS},output_tokens={OUTPUT_TOKENS}",
        "--metrics", "kind=generative,sample_size=0",
        "--output", f"kind=json,path={report}", "--disable-console",
    )
    metrics = json.loads(report.read_text())["benchmarks"][0]["metrics"]
    return (
        metrics["requests_per_second"]["successful"]["mean"],
        stream and metrics["time_to_first_token_ms"]["successful"]["median"],
    )


@contextlib.contextmanager
def serving(*command):
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server
        finally:
            server.terminate()


@contextlib.contextmanager
def nginx():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    user = f"user root {grp.getgrgid(0).gr_name};" if os.getuid() == 0 else ""
    folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (WORK / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; {user}
        events {{}}
        http {{
          access_log off; keepalive_requests 100000000; default_type application/json;
          {" ".join(f"{folder}_temp_path {folder};" for folder in folders)}
          server {{ listen 127.0.0.1:{port}; return 200 '{json.dumps(COMPLETION)}'; }}
        }}""")
    with serving("nginx", "-p", WORK, "-c", WORK / "nginx.conf", "-e", "stderr") as server:
        while server.poll() is None:
            with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        else:
            sys.exit("nginx did not start.")
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def scripted_streams():
    main = "dev.modelberth.examples.bench.ScriptedStreams"
    with serving(JAVA, "-cp", os.environ["BENCHMARKS"], main, FIRST_TOKEN_MS, TOKEN_GAP_MS, OUTPUT_TOKENS) as server:
        url = f"http://127.0.0.1:{int(server.stdout.readline())}"
        # Warms the server's JIT, so that the first tool does not pay for it.
        run("modelberth", JAVA, "-jar", JAR, "stress", url, "--model", "m", "--stream",
            "--duration", "3s", "--concurrency", 1024)
        yield url


def main():
    tools = (modelberth, aiperf, guidellm)
    print(f"nginx with a fixed completion, 32 connections, {SECONDS} s")
    with nginx() as url:
        ours = None
        for tool in tools:
            rate, _ = tool(url, 32, False)
            ratio = f"   Modelberth is {ours / rate:.1f}x" if ours else ""
            ours = ours or rate
            print(f"  {tool.__name__:<10} {rate:9,.0f} requests/s{ratio}", flush=True)

    print(f"First token scripted at {FIRST_TOKEN_MS} ms, 256 streams at once, {SECONDS} s")
    with scripted_streams() as url:
        for tool in tools:
            rate, median = tool(url, 256, True)
            error = median - FIRST_TOKEN_MS
            print(f"  {tool.__name__:<10} {error:9.2f} ms median error   {rate:.0f} requests/s", flush=True)


if __name__ == "__main__":
    main()
