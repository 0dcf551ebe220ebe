"""How much memory this process may still take, and the check that a job fits in it."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pleached.runtime.errors import ResourceError

# Asking the system takes longer than a job this small.
_ALWAYS_FITS = 64 << 20
# Libraries that are yet to be loaded, and threads' stacks, take addresses too. They abort without.
_SPARE_ADDRESSES = 256 << 20
_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For cgroups v2 and v1: the file with the limit, and the line of memory.stat with what is in use
# and cannot be dropped, as cached files can.
_V2, _V1 = ("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss")


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Refuse a job that needs more memory than is free.

    Args:
        n_bytes: What the job will allocate.
        what: The job, as the subject of a sentence: "Reading 'cohort.csv'".
        advice: What to do instead, as a clause: "keep fewer columns".
    """
    if n_bytes > _ALWAYS_FITS and n_bytes > (free := free_memory()):
        raise lack_of_memory(n_bytes, free, what, advice)


def lack_of_memory(n_bytes: float, free: float, what: str, advice: str) -> ResourceError:
    return ResourceError(
        f"{what} needs about {_size(n_bytes)} of memory and {_size(free)} is free; {advice}."
    )


def free_memory() -> int:
    """The least that the machine, the process's cgroups and its own limits leave."""
    import psutil

    free = [psutil.virtual_memory().available, *free_in_cgroups()]
    for measure, limit in address_limits().items():
        used = psutil.Process().memory_info()
        free.append(limit - getattr(used, measure, used.vms) - _SPARE_ADDRESSES)
    return max(0, min(free))


def address_limits() -> dict[str, int]:
    """Any limits set by `ulimit -v` and `ulimit -d`, by psutil's name for what they bound."""
    if sys.platform == "win32":
        return {}
    import resource

    kinds = {"vms": resource.RLIMIT_AS, "data": resource.RLIMIT_DATA}
    limits = {measure: resource.getrlimit(kind)[0] for measure, kind in kinds.items()}
    return {name: limit for name, limit in limits.items() if limit != resource.RLIM_INFINITY}


def free_in_cgroups() -> Iterator[int]:
    """What each limit leaves: a container's, or that which a batch system puts on a job."""
    for folder, (limit_file, in_use) in _cgroups():
        with suppress(OSError, ValueError, KeyError):  # no such file, or "max"
            limit = int((folder / limit_file).read_text())
            figures = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            yield limit - int(figures[in_use])


def _cgroups() -> Iterator[tuple[Path, tuple[str, str]]]:
    """The process's own cgroup and all above it, since any of them may hold the limit."""
    with suppress(OSError):
        for line in _MEMBERSHIPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                own = PurePosixPath(path.lstrip("/"))
                for group in (own, *own.parents):
                    yield _CGROUPS / controllers / group, _V1 if controllers else _V2


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.0f} MB"
