"""A small CUDA job that checkpoints. Its state is a count of its steps, which the GPU keeps."""

import argparse
import ctypes
import time
from pathlib import Path

from jobwarden.checkpoint import Checkpointer

HELD_BYTES = 512 << 20
MULTIPROCESSOR_COUNT = 16  # Of the driver's device attributes.
STEP_S = 0.02
LAST_STEPS = 3


class Card:
    """The first visible GPU, through the driver's own library."""

    def __init__(self) -> None:
        self._cuda = ctypes.CDLL("libcuda.so.1")
        device, multiprocessors = ctypes.c_int(), ctypes.c_int()
        context, module = ctypes.c_void_p(), ctypes.c_void_p()
        self._kernel, self._memory = ctypes.c_void_p(), ctypes.c_uint64()
        self._call("cuInit", 0)
        self._call("cuDeviceGet", ctypes.byref(device), 0)
        self._call(
            "cuDeviceGetAttribute", ctypes.byref(multiprocessors), MULTIPROCESSOR_COUNT, device
        )
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self._call("cuCtxSetCurrent", context)
        code = Path(__file__).with_name("burn.ptx").read_bytes()
        self._call("cuModuleLoadData", ctypes.byref(module), code)
        self._call("cuModuleGetFunction", ctypes.byref(self._kernel), module, b"burn")
        self._call("cuMemAlloc_v2", ctypes.byref(self._memory), ctypes.c_size_t(HELD_BYTES))
        self._blocks = 8 * multiprocessors.value
        self._rounds = 1000

    def read_count(self) -> int:
        count = ctypes.c_uint64()
        self._call("cuMemcpyDtoH_v2", ctypes.byref(count), self._memory, ctypes.c_size_t(8))
        return count.value

    def set_count(self, value: int) -> None:
        count = ctypes.c_uint64(value)
        self._call("cuMemcpyHtoD_v2", self._memory, ctypes.byref(count), ctypes.c_size_t(8))

    def step(self) -> None:
        rounds = ctypes.c_uint32(self._rounds)
        arguments = (ctypes.c_void_p * 2)(ctypes.addressof(self._memory), ctypes.addressof(rounds))
        shape = (self._blocks, 1, 1, 256, 1, 1)
        began = time.monotonic()
        self._call("cuLaunchKernel", self._kernel, *shape, 0, None, arguments, None)
        self._call("cuCtxSynchronize")
        # Short enough for a card that also drives a display.
        factor = 1.5 if time.monotonic() - began < STEP_S else 0.9
        self._rounds = min(max(int(self._rounds * factor), 100), 1 << 30)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._cuda, name)(*arguments):
            raise SystemExit(f"{name} failed with CUDA error {status}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, help="it ends once this holds the file `finish`")
    parser.add_argument("--resume-from-checkpoint")
    options = parser.parse_args()
    card = Card()

    def save(folder: Path) -> None:
        (folder / "count").write_text(str(card.read_count()))

    with Checkpointer(save) as checkpoints:
        found = checkpoints.resolve(options.resume_from_checkpoint)
        step = int((found / "count").read_text()) if found else 0
        card.set_count(step)
        steps_left = LAST_STEPS
        with open(options.folder / "steps", "a", buffering=1) as steps:
            while steps_left > 0:
                card.step()
                step += 1
                print(card.read_count(), file=steps)
                checkpoints.step_done(step)
                steps_left -= (options.folder / "finish").exists()


if __name__ == "__main__":
    main()
