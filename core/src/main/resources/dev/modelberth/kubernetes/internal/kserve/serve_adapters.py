"""Starts vLLM so that it fetches an adapter from the store when a request first names it."""
import asyncio, hashlib, json, os, re, runpy, shutil, sys, tempfile, urllib.error, urllib.request

import boto3, torch
from botocore.config import Config
from safetensors.torch import save_file
from vllm.lora.request import LoRARequest
from vllm.lora.resolver import LoRAResolver, LoRAResolverRegistry

store = json.loads(os.environ["MODELBERTH_ADAPTERS"])
bucket, prefix = store["url"].removeprefix("s3://").split("/", 1)
style = Config(s3={"addressing_style": "path" if store["path_style"] else "auto"})
s3 = boto3.client("s3", endpoint_url=store["endpoint"], region_name=store["region"], config=style)
options = dict(word.split("=", 1) for word in sys.argv if "=" in word)
capacity = int(options["--max-loras"]) - 1
root = tempfile.mkdtemp(prefix="adapters-")
fetched = []


def read(name, file):
    return s3.get_object(Bucket=bucket, Key=f"{prefix}{name}/{file}")["Body"].read()


def fetch(name):
    hashes = {file["name"]: file["sha256"] for file in json.loads(read(name, "manifest.json"))["files"]}
    os.makedirs(f"{root}/{name}", exist_ok=True)
    for file in "adapter_config.json", "adapter_model.safetensors":
        content = read(name, file)
        if hashlib.sha256(content).hexdigest() != hashes[file]:
            raise OSError(f"{name}/{file} does not have the hash in its manifest")
        with open(f"{root}/{name}/{file}", "wb") as out:
            out.write(content)


def write_zeros(name, base):
    with open(f"{base}/config.json") as file:
        config = json.load(file)
    config = config.get("text_config", config)
    shapes = {"A": (1, config["intermediate_size"]), "B": (config["hidden_size"], 1)}
    factors = {f"base_model.model.model.layers.0.mlp.down_proj.lora_{part}.weight": torch.zeros(shapes[part]) for part in shapes}
    os.makedirs(f"{root}/{name}", exist_ok=True)
    save_file(factors, f"{root}/{name}/adapter_model.safetensors")
    with open(f"{root}/{name}/adapter_config.json", "w") as out:
        json.dump({"r": 1, "lora_alpha": 1, "target_modules": ["down_proj"]}, out)


def forget(name):
    """vLLM may read a known adapter's files again, so it is told first. A later request fetches them anew."""
    headers = {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ.get("VLLM_API_KEY", "")}
    url = f"http://127.0.0.1:{options['--port']}/v1/unload_lora_adapter"
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(urllib.request.Request(url, json.dumps({"lora_name": name}).encode(), headers), timeout=60)
    except urllib.error.HTTPError as refusal:
        if refusal.code != 404:
            return
    if name not in fetched:
        shutil.rmtree(f"{root}/{name}", ignore_errors=True)


class StoreResolver(LoRAResolver):
    async def resolve_lora(self, base_model_name, lora_name):
        if not re.fullmatch("lora-[0-9a-f]+", lora_name):
            return None
        if lora_name == "lora-0":
            write_zeros(lora_name, base_model_name)
        elif lora_name not in fetched:
            await asyncio.to_thread(fetch, lora_name)
            fetched.append(lora_name)
            if len(fetched) > 2 * capacity:
                await asyncio.to_thread(forget, fetched.pop(0))
        return LoRARequest(lora_name=lora_name, lora_int_id=1, lora_path=f"{root}/{lora_name}")


LoRAResolverRegistry.register_resolver("modelberth", StoreResolver())
runpy.run_module("vllm.entrypoints.openai.api_server", run_name="__main__", alter_sys=True)
