"""What an autoscaler can add to a cluster, and whether torch can use a machine's GPU."""

import math
import sys
import warnings
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Growth:
    """The most that the workers of an autoscaler can have, as far as it declares them."""

    cpus: int = 0
    gpus: int = 0
    node_cpus: tuple[int, ...] = ()  # of each type of node that can be added
    known_at: float = 0  # with so many worker nodes, the cluster's limit is known

    @classmethod
    def of(cls, config: dict[str, Any] | None) -> "Growth":
        """From `ray_private.autoscaler_config`.

        >>> small = {"resources": {"CPU": 4, "GPU": 1}, "max_workers": 2}
        >>> large = {"resources": {"CPU": 16}, "max_workers": 2}
        >>> Growth.of({"max_workers": 3, "types": [small, large]})
        Growth(cpus=36, gpus=2, node_cpus=(4, 16), known_at=0)
        """
        if not config:
            return cls(known_at=math.inf if config is None else 0)
        types = [(kind["resources"], kind["max_workers"]) for kind in config["types"] if kind["max_workers"]]
        overall = config["max_workers"]
        if overall < 0:
            overall = sum(count if count > 0 else 1 for _, count in types)
        endless = config["max_workers"] < 0 and any(count < 0 for _, count in types)
        types = [(resources, count if count > 0 else overall) for resources, count in types]

        def most(kind: str) -> int:
            total, room = 0, overall
            for each, count in sorted(((resources.get(kind, 0), count) for resources, count in types), reverse=True):
                total, room = total + each * min(count, room), max(room - count, 0)
            return int(total)

        # The `local` provider's machines declare nothing, so their size is known only once they have all joined.
        declared = all("CPU" in resources for resources, _ in types)
        known_at = math.inf if endless else 0 if declared else min(overall, sum(count for _, count in types))
        node_cpus = tuple(int(resources["CPU"]) for resources, _ in types if "CPU" in resources)
        return cls(most("CPU"), most("GPU"), node_cpus, known_at)


def gpu_fault() -> str:
    """Why torch cannot compute on this machine's GPU, or nothing if it can. Ray counts a GPU without asking torch."""
    if sys.platform == "darwin":
        return "Apple's GPU has no CUDA"
    import torch

    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} is built for the CPU only"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.ones(1, device="cuda").add(1).item()  # `is_available` is true even of a GPU too old for this torch.
    except Exception as error:  # torch raises several kinds, which share no base.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        if "out of memory" not in cause and "busy" not in cause:  # Another job has it for now.
            return f"torch {torch.__version__} cannot use the GPU ({cause})"
    return ""
