"""Remove outputs that no longer match the config, and nothing that ridgelab did not write."""

import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ridgelab.errors import InputError
from ridgelab.figures.catalogue import FIGURES
from ridgelab.planning.products import Products
from ridgelab.storage.atomic import SIGNATURE, scratch_for

_KEY = re.compile(r"[0-9a-f]{16}")


def _is_ours(path: Path) -> bool:
    """Every file that ridgelab writes is signed: near its start or, in Parquet, near its end."""
    try:
        with (
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return content.rfind(SIGNATURE.encode()) >= 0
    except (OSError, ValueError):  # no file, a folder, or an empty file
        return False


def _outdated(products: Products) -> list[Path]:
    """Return the tables, figures and report on disk that another config or other code made."""
    current = {path for p in products.all if p.marker.exists() for path in p.outputs.values()}
    possible = [path for product in products.all for path in product.outputs.values()]
    possible += [path for name in FIGURES for path in products.figure_files(name).values()]
    return [path for path in dict.fromkeys(possible) if path not in current and _is_ours(path)]


def refuse_to_overwrite(products: Products) -> None:
    """Snakemake deletes a job's outputs before it runs, so look before it does."""
    if products.results.exists() and not products.results.is_dir():
        raise InputError(f"results must name a folder, and {products.results} is a file.")
    for product in products.all:
        for path in product.outputs.values():
            if path.exists() and not _is_ours(path):
                raise InputError(
                    f"{path} was not written by ridgelab, or is damaged, and would be overwritten. "
                    "Move or delete it, or set results to another folder."
                )


def sweep(products: Products) -> None:
    """Markers go first, so that none ever vouches for the files of another key."""
    current = {product.marker for product in products.all}
    for marker in _markers(products):
        if marker not in current:
            marker.unlink(missing_ok=True)
    for path in _outdated(products):
        path.unlink(missing_ok=True)


def prune(products: Products) -> str:
    """Delete the cache entries that the config does not use, and say how many there were."""
    used = {path for step in products.jobs.steps for path in step.paths}
    count = size = 0
    for folder in _key_folders(products):
        entries = [path for path in folder.glob("*.parquet") if path not in used and _is_ours(path)]
        for path in [*entries, *folder.glob(scratch_for(Path("*.parquet")).name)]:
            count, size = count + 1, size + path.lstat().st_size
            path.unlink()
        with suppress(OSError):
            folder.rmdir()
    return f"Removed {count:,} cache files ({size / 1e6:,.1f} MB) that this config does not use."


def _markers(products: Products) -> list[Path]:
    found = products.record.marker.parent.glob("*.*")
    names = {*products.named, *(f"figure_{name}" for name in FIGURES)}
    return [path for path in found if path.stem in names and _KEY.fullmatch(path.suffix[1:])]


def _key_folders(products: Products) -> Iterator[Path]:
    for step in products.jobs.steps:
        for folder in step.folder.parent.glob("*"):
            if _KEY.fullmatch(folder.name) and not folder.is_symlink():
                yield folder
