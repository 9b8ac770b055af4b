"""Hugging Face models, by name or folder. Their own code is never run, and nothing is downloaded twice."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from clinray.errors import InputError

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")


def load_model(name: str, kind: str = "AutoModel", role: str = "encoder") -> Any:
    """In float32. Some published clinical models have no safetensors; torch reads those as bare tensors."""
    if (is_folder := Path(name).is_dir()) and not any(Path(name).glob("*.safetensors")):
        raise InputError(f"the {role} {name} has no .safetensors weights; save it again with save_pretrained")
    import torch

    return _load(kind, name, role, dtype=torch.float32, use_safetensors=is_folder or None)


def load_tokenizer(name: str, role: str = "encoder") -> Any:
    return _load("AutoTokenizer", name, role)


def load_config(name: str) -> Any:
    return _load("AutoConfig", name, "encoder")


def is_here(name: str) -> bool:
    """Whether loading the model needs no download."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # A path is not a valid name.
        return any(isinstance(try_to_load_from_cache(name, file), str) for file in _WEIGHTS) or Path(name).is_dir()
    return True


def _load(kind: str, name: str, role: str, **options: Any) -> Any:
    is_path = name.startswith((".", "/", "~")) or Path(name).suffix in (".txt", ".bin", ".gz", ".vec")
    if is_path and not Path(name).is_dir():
        raise InputError(f"the {role} {name} does not exist; check the path, or give a Hugging Face model's name")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # or the library would ask the hub to convert one
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    loader = getattr(transformers, kind)
    for offline in (True, False):
        with suppress(OSError, ValueError):
            return loader.from_pretrained(name, local_files_only=offline, trust_remote_code=False, **options)
    raise InputError(f"the {role} {name} could not be loaded or downloaded; check its name, or give its folder")
