"""This process's part of a run under `torchrun`. The processes share nothing but the output folder."""

import os
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Rank:
    index: int = 0
    count: int = 1
    on_machine: int = 0

    @classmethod
    def from_environment(cls) -> Self:
        if "WORLD_SIZE" not in os.environ or "RANK" not in os.environ:
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]), int(os.getenv("LOCAL_RANK", "0")))

    def device(self, wanted: str | None) -> str | None:
        """Each process takes its own GPU, unless one was named."""
        import torch

        if self.count == 1 or wanted not in (None, "auto", "cuda") or not torch.cuda.is_available():
            return wanted
        return f"cuda:{self.on_machine % torch.cuda.device_count()}"
