"""Projects outside the checkout, from tests/package, against the installed package, its tarball and a git URL."""

import os
import platform
import re
import shlex
import shutil
import tarfile
from pathlib import Path

import pytest
from cli import BUILD
from installed import ROOT, compiles_the_library, environment, git_url, library_folder, prefix, run

APP_OUTPUT = "12\ncaught\n"
OBJECTS_OUTPUT = "11 3 4 1 2\n8 12\n"
PRIVATE = re.compile(r"llvm|fmt|zip|json|mpi\b|-Wall|-ffp-contract|semantic-interposition", re.IGNORECASE)

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="this is not an x86-64 machine")


@pytest.fixture(autouse=True)
def projects(in_own_folder):
    shutil.copytree(ROOT / "tests/package", ".", dirs_exist_ok=True)


def configure(project, *options, root=None, status=0):
    return run("cmake", "-S", project, "-B", "build", *options, env=environment(root), status=status)


def build(*options, status=0):
    return run("cmake", "--build", "build", *options, env=environment(), status=status)


def refusal(*lines):
    """What CMake says to a project of these lines, unwrapped."""
    Path("CMakeLists.txt").write_text("\n".join(["cmake_minimum_required(VERSION 3.25)", "project(p NONE)", *lines]))
    return " ".join(configure(".", status=None).split())


def dynamic(file, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "--dynamic", file))


def replace(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def private_words(commands):
    """What of Cotan's own dependencies and options is in them. The names of temporary folders do not count."""
    return PRIVATE.findall(commands.replace(str(Path.cwd()), "").replace(str(prefix()), ""))


def check_objects(program):
    assert run(program) == OBJECTS_OUTPUT
    assert set(dynamic(program, "NEEDED")) <= {"libc.so.6", "libm.so.6"}


def test_a_project_finds_the_moved_package_and_sees_none_of_its_dependencies():
    configure("app")
    commands = build("--verbose")
    assert run("build/app", env=environment()) == APP_OUTPUT
    assert "libcotan.so" in commands
    assert private_words(commands) == []
    assert [name for name in Path("build/new_variables").read_text().split(";") if "cotan" not in name.lower()] == []


def test_pkg_config_is_enough_to_build():
    flags = run("pkg-config", "--cflags", "--libs", "cotan", env=environment())
    assert private_words(flags) == []
    run(
        "c++", "-std=c++20", "app/main.cpp", *shlex.split(flags), f"-Wl,-rpath,{library_folder(prefix())}", "-o", "main"
    )
    assert run("./main", env=environment()) == APP_OUTPUT
    version = run("pkg-config", "--modversion", "cotan", env=environment())
    assert version.strip() in run("cotan", "--version", env=environment())


def test_the_distributed_library_brings_its_own_mpi():
    if not (library_folder(prefix()) / "libcotan_distributed.so").exists():
        pytest.skip("Cotan was built without MPI")
    configure("app")
    assert private_words(build("--target", "ranks", "--verbose")) == []
    settings = re.findall(r"^(\w+)=(.*)", (ROOT / "tests/distributed/mpi.env").read_text(), re.MULTILINE)
    assert run("build/ranks", env=environment() | dict(settings), timeout=60).splitlines()[-1] == "1"
    flags = run("pkg-config", "--libs-only-l", "cotan-distributed", env=environment())
    assert flags.split() == ["-lcotan_distributed", "-lcotan"]


def test_the_package_names_no_place_where_it_has_been():
    texts = [file for file in prefix().rglob("*") if file.suffix in (".cmake", ".pc")]
    assert len(texts) > 4
    for file in texts:
        assert not any(str(place) in file.read_text() for place in (ROOT, BUILD, prefix().parent)), file
    library = library_folder(prefix()) / "libcotan.so"
    assert dynamic(prefix() / "bin/cotan", "RUNPATH")[0].startswith("$ORIGIN/../lib")
    assert dynamic(library, "RUNPATH")[0].startswith("$ORIGIN")
    assert re.fullmatch(r"libcotan\.so\.\d+\.\d+", *dynamic(library, "SONAME"))


def test_the_library_exports_only_its_own_symbols():
    symbols = run("nm", "--dynamic", "--defined-only", library_folder(prefix()) / "libcotan.so").splitlines()
    assert symbols
    assert [symbol for symbol in symbols if "5cotan" not in symbol] == []


@pytest.mark.parametrize(
    ("wanted", "complaint"),
    [("0.0 REQUIRED", "compatible with requested version"), ("REQUIRED COMPONENTS gui", "without the component gui")],
)
def test_find_package_refuses_what_it_is_not(wanted, complaint):
    assert complaint in refusal(f"find_package(cotan {wanted})")


def test_objects_link_no_cotan_and_follow_their_sources():
    configure("objects")
    build()
    check_objects("build/objects")
    assert "no work to do" in build()

    replace("objects/product.mlir", "%a, %b, contracting", "%a, %a, contracting")
    replace("objects/exponent.txt", "3", "4")
    build()
    assert run("build/objects") == "5 2 4 0 0\n16 32\n"

    replace("objects/factor.h", "= 1", "= 10")
    build()
    assert run("build/objects") == "5 2 4 0 0\n160 320\n"

    replace("objects/exponent.txt", "4", "four")
    assert "exponent.txt holds no integer" in build(status=None)


@on_x86
def test_a_c_project_passes_its_options_on_under_make():
    if not shutil.which("make"):
        pytest.skip("there is no make")
    Path("objects/CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.25)
        project(p C)
        find_package(cotan REQUIRED)
        cotan_add_object(old STABLEHLO product.mlir CPU x86-64)
        cotan_add_object(foreign STABLEHLO product.mlir TRIPLE aarch64-linux-gnu CPU cortex-a53 NUMERICS fast)
        add_executable(main main.c)
        target_link_libraries(main old)
    """)
    Path("objects/main.c").write_text("""
        #include "old.h"
        static _Alignas(64) char workspace[OLD_WORKSPACE_BYTES + 1];
        int main(void) { double a[2] = {1, 2}, value; old(a, a, &value, workspace); return (int)value; }
    """)
    configure("objects", "-G", "Unix Makefiles")
    assert "--numerics fast" in build("--verbose")
    run("build/main", status=5)
    assert "fma" in run("nm", "--undefined-only", "build/libold.a")
    assert "AArch64" in run("readelf", "--file-header", "build/libforeign.a")


@on_x86
def test_a_cross_compiled_project_gets_objects_for_its_target():
    if not (shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64")):
        pytest.skip("there is no cross compiler or no qemu for AArch64")
    replace("objects/CMakeLists.txt", "LANGUAGES C CXX", "LANGUAGES C")
    toolchain = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc"]
    configure("objects", *toolchain, "-DCMAKE_EXE_LINKER_FLAGS=-static")
    build()
    assert run("qemu-aarch64", "build/objects") == OBJECTS_OUTPUT
    assert "no work to do" in build()
    Path("objects/factor.h").touch()
    assert "Compiling power ahead of time" in build("--", "-n")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "give either STABLEHLO or GENERATOR"),
        ("STABLEHLO a.mlir GENERATOR a.cpp", "give either STABLEHLO or GENERATOR"),
        ("a.mlir", "unknown arguments: a.mlir"),
        ("STABLEHLO a.mlir CPU", "no value follows CPU"),
        ("STABLEHLO a.mlir NUMERICS loose", "NUMERICS is exact or fast, not loose"),
        ("GENERATOR a.cpp GRAD w", "GRAD takes the positions of inputs, not w"),
        ("GENERATOR a.cpp", "a GENERATOR is C++"),
    ],
)
def test_cotan_add_object_says_what_is_wrong(arguments, complaint):
    message = refusal("find_package(cotan REQUIRED)", f"cotan_add_object(f {arguments})")
    assert f"cotan_add_object(f): {complaint}" in message


def test_the_tarball_is_the_package():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd() / "packed")
    (tarball,) = Path("packed").glob("cotan-*.tar.gz")
    with tarfile.open(tarball) as archive:
        (top,) = {name.split("/")[0] for name in archive.getnames()}
    run("tar", "-xf", tarball)
    root = Path(top).rename("with a space").resolve()

    def listing(folder):
        return sorted(file.relative_to(folder) for file in folder.rglob("*"))

    assert listing(root) == listing(prefix())
    configure("objects", root=root)
    assert f"{root}/bin/cotan" in build("--verbose")
    check_objects("build/objects")


def test_eigen():
    configure("eigen")
    build()
    assert "[  PASSED  ] 9 tests" in run("build/eigen_test", env=environment())


@compiles_the_library
def test_a_project_fetches_it_from_a_git_url():
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("cotan", "GTest", "rapidcheck", "Eigen3", "ZLIB")]
    configure("app", f"-DCOTAN_URL={git_url()}", "-DCMAKE_CXX_VISIBILITY_PRESET=hidden", *absent)
    commands = build("--verbose", "--parallel", str(len(os.sched_getaffinity(0)))).splitlines()
    assert run("build/app") == APP_OUTPUT
    check_objects("build/objects/objects")

    own = [line for line in commands if re.search(r"CMakeFiles/(app|objects|power-object_generator)\.dir/", line)]
    assert len(own) == 7
    assert private_words("\n".join(own)) == []
    if "ranks: phony" in build("--target", "help"):
        assert private_words(build("--target", "ranks", "--verbose").splitlines()[-1]) == []
    # All but the first are what CMake's own modules keep.
    expected = re.compile(
        r"cotan|fetchcontent|_DIR$|^CMAKE_HAVE_|^FIND_PACKAGE_|^MPI|^PKG_CONFIG|^GIT_|^__cmake", re.IGNORECASE
    )
    assert [name for name in Path("build/new_variables").read_text().split(";") if not expected.search(name)] == []
