"""Starts vLLM so that it fetches an adapter from the store when a request first names it."""
import asyncio, hashlib, json, os, re, runpy, shutil, sys, tempfile, urllib.error, urllib.request

import boto3
from botocore.config import Config
from vllm.lora.request import LoRARequest
from vllm.lora.resolver import LoRAResolver, LoRAResolverRegistry

store = json.loads(os.environ["MODELBERTH_ADAPTERS"])
bucket, prefix = store["url"].removeprefix("s3://").split("/", 1)
style = Config(s3={"addressing_style": "path" if store["path_style"] else "auto"})
s3 = boto3.client("s3", endpoint_url=store["endpoint"], region_name=store["region"], config=style)
options = dict(word.split("=", 1) for word in sys.argv if "=" in word)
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
        if lora_name not in fetched:
            await asyncio.to_thread(fetch, lora_name)
            fetched.append(lora_name)
            if len(fetched) > 2 * int(options["--max-loras"]):
                await asyncio.to_thread(forget, fetched.pop(0))
        return LoRARequest(lora_name=lora_name, lora_int_id=1, lora_path=f"{root}/{lora_name}")


LoRAResolverRegistry.register_resolver("modelberth", StoreResolver())
runpy.run_module("vllm.entrypoints.openai.api_server", run_name="__main__", alter_sys=True)
