import pytest

from pleached import ResourceError
from pleached.runtime import memory

GB = 10**9


@pytest.mark.parametrize(
    ("membership", "root", "limit_file", "in_use", "unlimited"),
    [
        ("0::/slurm/job_7/step_0", "", "memory.max", "anon", "max"),
        ("4:memory:/slurm/job_7/step_0", "memory", "memory.limit_in_bytes", "total_rss", 2**63),
    ],
)
def test_a_limit_anywhere_above_the_jobs_own_cgroup_counts(
    tmp_path, monkeypatch, membership, root, limit_file, in_use, unlimited
):
    (tmp_path / "own").write_text(f"3:cpu:/elsewhere\n{membership}\n")
    for group, limit in (
        ("slurm", unlimited),
        ("slurm/job_7", GB),
        ("slurm/job_7/step_0", unlimited),
    ):
        (folder := tmp_path / root / group).mkdir(parents=True)
        (folder / limit_file).write_text(f"{limit}\n")
        (folder / "memory.stat").write_text(f"file {GB}\n{in_use} {GB * 9 // 10}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    with pytest.raises(ResourceError, match="200 MB of memory and 100 MB is free"):
        memory.require_memory(GB / 5, "The scan", "do less")
