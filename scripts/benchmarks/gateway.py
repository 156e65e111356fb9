"""Requests a second and added latency of `modelberth serve` and LiteLLM's proxy. Run by gateway.sh."""

import contextlib
import grp
import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

WORK, MODEL, JAVA, JAR = Path(sys.argv[1]), *sys.argv[2:]
SECONDS = 8
KEY = "sk-" + secrets.token_hex(32)
HEADERS = {"Content-Type": "application/json", "Authorization": "Bearer " + KEY}
TEXT = "The capital of France is Paris, which lies on the Seine and has about two million people."
USAGE = {"prompt_tokens": 80, "completion_tokens": 20, "total_tokens": 100}
MESSAGES = [
    {"role": "system", "content": "Ada is a helpful tour guide, who knows every city in Europe."},
    {"role": "user", "content": "Hello! I am planning a trip for next spring."},
    {"role": "assistant", "content": "How lovely. Where would you like to go?"},
    {"role": "user", "content": "To France. What is its capital?"},
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def body(model):
    return json.dumps({"model": model, "messages": MESSAGES, "max_tokens": 32, "temperature": 0.7})


@contextlib.contextmanager
def serving(name, port, *command, **environment):
    """Runs a server until the block ends, and gives its URL once it has answered with the text."""
    url = f"http://127.0.0.1:{port}"
    request = urllib.request.Request(url + "/v1/chat/completions", body("chat").encode(), HEADERS)
    with open(WORK / f"{name}.log", "w") as log:
        server = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=WORK,
                                  env=os.environ | environment, start_new_session=True)
    try:
        while server.poll() is None:
            with contextlib.suppress(OSError), urllib.request.urlopen(request) as response:
                assert json.load(response)["choices"][0]["message"]["content"] == TEXT
                break
            time.sleep(0.2)
        else:
            sys.exit(f"{name} did not start. See {log.name}")
        yield url
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def nginx():
    def answer(kind, **choice):
        choices = [{"index": 0, "finish_reason": "stop", **choice}]
        return json.dumps({"id": "1", "object": kind, "created": 1, "model": "m", "choices": choices, "usage": USAGE})

    port = free_port()
    user = f"user root {grp.getgrgid(0).gr_name};" if os.getuid() == 0 else ""
    folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    message = {"role": "assistant", "content": TEXT}
    (WORK / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; {user}
        events {{}}
        http {{
          access_log off; keepalive_requests 100000000; default_type application/json;
          {" ".join(f"{folder}_temp_path {folder};" for folder in folders)}
          server {{
            listen 127.0.0.1:{port};
            location /v1/models {{ return 200 '{json.dumps({"data": [{"id": "m"}]})}'; }}
            location /v1/completions {{ return 200 '{answer("text_completion", text=TEXT)}'; }}
            location /v1/chat/completions {{ return 200 '{answer("chat.completion", message=message)}'; }}
          }}
        }}""")
    return serving("nginx", port, "nginx", "-p", WORK, "-c", WORK / "nginx.conf", "-e", "stderr")


def modelberth(upstream):
    setup = "dev.modelberth.examples.bench.GatewayHome"
    subprocess.run([JAVA, "-cp", os.environ["BENCHMARKS"], setup, WORK / "home", MODEL, upstream], check=True)
    port = free_port()
    return serving("modelberth", port, JAVA, "-jar", JAR, "--home", WORK / "home", "serve", "--port", port,
                   MODELBERTH_API_KEY=KEY)


def litellm(upstream):
    """With a worker for each core, and no database, callback or log line for a request."""
    model = {"model": "openai/m", "api_base": upstream + "/v1", "api_key": "none"}
    (WORK / "litellm.yaml").write_text(json.dumps({
        "model_list": [{"model_name": "chat", "litellm_params": model}],
        "general_settings": {"disable_spend_logs": True},
    }))
    port = free_port()
    return serving("litellm", port, Path(sys.executable).with_name("litellm"), "--config", "litellm.yaml",
                   "--host", "127.0.0.1", "--port", port, "--num_workers", len(os.sched_getaffinity(0)),
                   "--telemetry", "False", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOG="ERROR",
                   LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True", LITELLM_MODE="PRODUCTION", LITELLM_MASTER_KEY=KEY)


def wrk(url, model, connections, seconds=SECONDS):
    """Requests a second, and the median latency in milliseconds."""
    headers = "".join(f'wrk.headers["{name}"] = "{value}"; ' for name, value in HEADERS.items())
    (WORK / "post.lua").write_text(f'wrk.method = "POST"; {headers}wrk.body = [==[{body(model)}]==]')
    report = subprocess.check_output(
        ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "20s", "--latency",
         "-s", WORK / "post.lua", url + "/v1/chat/completions"], text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit("Requests failed:\n" + report)
    median, unit = re.search(r"50%\s+([\d.]+)(\w+)", report).groups()
    rate = re.search(r"Requests/sec:\s+([\d.]+)", report)[1]
    return float(rate), float(median) * {"us": 0.001, "ms": 1, "s": 1000}[unit]


def measure(name, url, model, direct, warm_up):
    wrk(url, model, 1, warm_up)  # One connection leaves a core to the JIT compiler.
    wrk(url, model, 32, 2)
    rate, _ = wrk(url, model, 32)
    _, median = wrk(url, model, 1, 3)
    print(f"  {name:<32} {rate:8,.0f} requests/s   {median - direct:6.2f} ms added", flush=True)
    return rate


def main():
    print(f"32 connections for {SECONDS} s after a warm-up; then one, for the median added to nginx's own")
    with nginx() as upstream:
        _, direct = wrk(upstream, "m", 1, 2)
        with modelberth(upstream) as url:
            ours = measure("Modelberth", url, "chat", direct, 35)
            split = measure("Modelberth, judging a candidate", url, "split", direct, 6)
        with litellm(upstream) as url:
            theirs = measure("LiteLLM", url, "chat", direct, 4)
    print(f"Modelberth is {ours / theirs:.1f}x, and {split / theirs:.1f}x while it judges a candidate")


if __name__ == "__main__":
    main()
