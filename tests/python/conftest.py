import os
import pathlib
import sys
import tempfile

import pytest

# Some kernels fault on purpose, and must never reach a GPU.
VENDORS = tempfile.TemporaryDirectory()
pathlib.Path(VENDORS.name, "pocl.icd").write_text(
    pathlib.Path("/etc/OpenCL/vendors/pocl.icd").read_text()
)
os.environ.pop("OCL_ICD_FILENAMES", None)
os.environ["OCL_ICD_VENDORS"] = VENDORS.name + "/"
os.environ["POCL_DEVICES"] = "pthread"
os.environ["POCL_CACHE_DIR"] = str(pathlib.Path(sys.prefix).parent / "pocl")


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLTUNE_DB", str(tmp_path / "store.db"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{pathlib.Path(sys.executable).parent}:{os.environ['PATH']}")


@pytest.fixture
def queue():
    import pyopencl

    return pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
