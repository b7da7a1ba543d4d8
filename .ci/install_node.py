"""Installs Node.js 22, which the MCP conformance suite needs, from conda-forge into the given folder."""

import asyncio
import sys

import rattler


async def install(prefix: str) -> None:
    records = await rattler.solve(
        ["conda-forge"], ["nodejs 22.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(install(sys.argv[1]))
