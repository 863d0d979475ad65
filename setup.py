"""Builds the C core in kernels/ and its Cython bindings. All metadata is in pyproject.toml."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("kernels")
SOURCES = sorted(map(str, KERNELS.glob("*.c")))
HEADERS = sorted(map(str, KERNELS.rglob("*.h")))
FLAGS = ["-O2", "-g0", "-Wall", "-Wextra", "-fno-wrapv", "-fvisibility=hidden", "-pthread"]
if os.environ.get("MEMRT_WERROR"):  # as in CI
    FLAGS.append("-Werror")


class BuildWithCore(build_ext):
    """Compiles the core once for all bindings, and ships its sources for `memrt export --format c`."""

    def compile_one(self, source: str) -> str:
        return self.compiler.compile([source], output_dir=self.build_temp, extra_postargs=["-std=c11", *FLAGS])[0]

    def build_extensions(self) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            core = list(pool.map(self.compile_one, SOURCES))
        for extension in self.extensions:
            extension.extra_objects = core
        self.parallel = True
        super().build_extensions()

    def run(self) -> None:
        super().run()
        shipped = Path(self.get_ext_fullpath("memrt._native")).with_name("csrc")
        shutil.rmtree(shipped, ignore_errors=True)
        shutil.copytree(KERNELS, shipped, ignore=shutil.ignore_patterns("*.pyx", "*.pxi", "binding"))


bindings = [
    Extension(
        f"memrt.{source.stem}",
        [str(source)],
        include_dirs=[str(KERNELS), numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
        depends=SOURCES + HEADERS,
        extra_compile_args=FLAGS,
        extra_link_args=["-pthread"],
        libraries=["m"],
    )
    for source in sorted(KERNELS.glob("*.pyx"))
]

setup(
    ext_modules=cythonize(bindings, build_dir="build", include_path=[str(KERNELS)]),
    cmdclass={"build_ext": BuildWithCore},
)
