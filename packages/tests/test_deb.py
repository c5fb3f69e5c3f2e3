import shutil
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("dpkg"), reason="it needs Debian's tools")
def test_the_package_registers_the_driver_and_leaves_nothing_behind(run, count_primes, dist, tmp_path):
    (package,) = dist.glob("*.deb")
    root, database = tmp_path / "root", tmp_path / "database"
    root.mkdir()
    database.mkdir()
    dpkg = ["dpkg", f"--instdir={root}", f"--admindir={database}", "--log=log", "--force-not-root,bad-path,depends"]

    run(*dpkg, "--install", package)
    count_primes(root / "usr/bin/lanewright")
    driver = Path((root / "etc/OpenCL/vendors/lanewright.icd").read_text().strip())
    assert (root / driver.relative_to("/")).read_bytes().startswith(b"\x7fELF")
    assert (root / "usr/share/man/man1/lanewright.1.gz").stat().st_size > 1000

    run(*dpkg, "--remove", "lanewright")
    assert list(root.rglob("*")) == []
