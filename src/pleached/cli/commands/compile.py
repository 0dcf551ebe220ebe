"""`pleached compile`."""

from pleached.runtime.errors import ResourceError, listed


def command() -> None:
    """Compile the numerical code now and keep it, as for a container image or a cluster."""
    from pleached.api.compilation import compile_kernels
    from pleached.cli.terminal import print_lines, progress_display
    from pleached.runtime.kernel_cache import cache_folders, writable_folder

    if (folder := writable_folder()) is None:
        raise ResourceError(
            f"The compiled code cannot be written to {listed(cache_folders())}; set "
            "NUMBA_CACHE_DIR to a folder that can be written to."
        )
    with progress_display(quiet=False) as progress:
        compile_kernels(progress)
    print_lines([f"Compiled for this processor, into {folder}"])
