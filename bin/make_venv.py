"""Makes .venv from a file of pins, unless it is up to date. Standard library only."""

import fcntl
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin/python"
# Scripts in an environment name its path, and its packages are built for one version of Python.
ORIGIN = f"{VENV} {sys.version_info.major}.{sys.version_info.minor}"


def main(pins: Path) -> None:
    # Two set-ups at once would install over each other. The lock goes when this process does.
    fcntl.flock(os.open(ROOT / "bin", os.O_RDONLY), fcntl.LOCK_EX)
    if not (is_stamped("origin", ORIGIN) and PYTHON.exists()):
        create()
        stamp("origin", ORIGIN)
    if not is_stamped(pins.name, fingerprint(pins)):
        install(pins)
        # The development pins include the others.
        for met in (pins, ROOT / "requirements.txt"):
            stamp(met.name, fingerprint(met))


def fingerprint(pins: Path) -> str:
    return hashlib.sha256(pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def create() -> None:
    shutil.rmtree(VENV, ignore_errors=True)
    # Debian and Ubuntu ship Python without the part that puts pip into an environment.
    has_ensurepip = importlib.util.find_spec("ensurepip") is not None
    venv.create(VENV, symlinks=True, with_pip=has_ensurepip)
    if has_ensurepip:
        return
    borrowed = [sys.executable, "-m", "pip", "--python", str(PYTHON), "install", "--quiet", "pip"]
    if subprocess.run(borrowed, capture_output=True).returncode != 0:
        sys.exit("This Python cannot install packages; add its venv module (apt install python3-venv).")


def install(pins: Path) -> None:
    print(f"Installing the Python packages of {pins.name} into .venv (about a minute) ...", flush=True)
    # Whatever was installed before no longer is, even if this is interrupted.
    for earlier in VENV.glob("requirements*.stamp"):
        earlier.unlink()
    pip("--requirement", str(pins))
    pip("--editable", str(ROOT))


def pip(*arguments: str) -> None:
    command = [str(PYTHON), "-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-deps"]
    # Pip's warnings matter only if it fails.
    with tempfile.TemporaryFile() as complaints:
        with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, stderr=complaints) as process:
            for line in process.stdout or ():
                show_progress(line.decode(errors="replace"))
        show_status("")
        if process.returncode != 0:
            complaints.seek(0)
            sys.stderr.write(complaints.read().decode(errors="replace"))
            sys.exit("The Python packages could not be installed; the reason is above.")


def show_progress(line: str) -> None:
    if line.startswith("Collecting "):
        show_status(f"  fetching {line.split()[1]}")
    elif line.startswith("Installing collected"):
        show_status("  unpacking and compiling")


def show_status(text: str) -> None:
    if sys.stdout.isatty():
        print(f"\r\033[K{text}", end="", flush=True)


def is_stamped(name: str, value: str) -> bool:
    file = VENV / f"{name}.stamp"
    return file.exists() and file.read_bytes() == os.fsencode(value)


def stamp(name: str, value: str) -> None:
    (VENV / f"{name}.stamp").write_bytes(os.fsencode(value))


if __name__ == "__main__":
    try:
        main(ROOT / sys.argv[1])
    except OSError as error:
        sys.exit(f"{VENV} could not be set up ({error}).")
    except KeyboardInterrupt:
        sys.exit(130)
