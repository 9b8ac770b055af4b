"""Hugging Face models, by name or folder. Their own code is never run, and nothing is downloaded twice."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from clinray.errors import InputError


def load_model(name: str) -> Any:
    """In float32. Some published clinical models have no safetensors; torch reads those as bare tensors."""
    if (is_folder := Path(name).is_dir()) and not any(Path(name).glob("*.safetensors")):
        raise InputError(f"the encoder {name} has no .safetensors weights; save it again with save_pretrained")
    import torch

    return _load("AutoModel", name, dtype=torch.float32, use_safetensors=is_folder or None)


def load_tokenizer(name: str) -> Any:
    return _load("AutoTokenizer", name)


def load_config(name: str) -> Any:
    return _load("AutoConfig", name)


def _load(kind: str, name: str, **options: Any) -> Any:
    is_path = name.startswith((".", "/", "~")) or Path(name).suffix in (".txt", ".bin", ".gz", ".vec")
    if is_path and not Path(name).is_dir():
        raise InputError(f"the encoder {name} does not exist; check the path, or give a Hugging Face model's name")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # or the library would ask the hub to convert one
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    loader = getattr(transformers, kind)
    for offline in (True, False):
        with suppress(OSError, ValueError):
            return loader.from_pretrained(name, local_files_only=offline, trust_remote_code=False, **options)
    raise InputError(f"the encoder {name} could not be loaded or downloaded; check its name, or give its folder")
