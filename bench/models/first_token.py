"""How long Llama 3 8B takes from being in memory to its first decoded token, in a new process.

python3 bench/models/first_token.py
"""

import os
import subprocess
import sys
import tempfile
import time

import tilegen
import torch
from cases import LLAMA_3_8B, Model, tokens

PROMPT_TOKENS = 100


def measure(label: str) -> None:
    model = Model("llama", LLAMA_3_8B, {}, layers=32).build_stock()
    prompt = tokens(model, 1, PROMPT_TOKENS)
    torch.cuda.synchronize()
    start = time.perf_counter()
    if label != "Stock":
        tilegen.optimize(model)
    model.generate(prompt, min_new_tokens=2, max_new_tokens=2, do_sample=False).tolist()
    print(f"{label}: {time.perf_counter() - start:.2f} s", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"TILEGEN_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        for label in "From an empty cache", "From a warm cache", "Stock":
            subprocess.run([sys.executable, __file__, label], env=environment, check=True)


if __name__ == "__main__":
    measure(sys.argv[1]) if sys.argv[1:] else main()
