"""The scans write different instructions for each kind of processor, so each kind is tested."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite.binding import get_host_cpu_features

AVX2 = "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+sse4.2"
PROCESSORS = {
    "generic": "",
    "haswell": AVX2,
    "skylake-avx512": f"{AVX2},+avx512f,+avx512bw,+avx512dq,+avx512vl",
}


@pytest.mark.parametrize("name", PROCESSORS)
def test_the_scans_agree_with_their_twins_on_another_processor(name):
    features = PROCESSORS[name]
    if features and platform.machine().lower() not in ("x86_64", "amd64"):
        pytest.skip("needs an x86 processor")
    if not all(get_host_cpu_features()[each[1:]] for each in filter(None, features.split(","))):
        pytest.skip(f"this processor cannot run code for {name}")
    tests = Path(__file__).with_name("test_scan.py")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", str(tests)],
        env=os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-2000:]
