#include "base/text/format.h"
#include "env/verify/importers.h"
#include "env/verify/modules.h"
#include "env/verify/verdict.h"
#include "support/catch.h"

using namespace rwheel;

namespace {

std::string modules_in(const char* name, const std::vector<std::string>& paths) {
    return base::join(env::importable_modules(paths, spec::PackageName::parse(name).value()), " ");
}

env::Diagnosis::Kind kind_of(std::vector<std::string> errors) {
    return env::diagnose(env::Check::Kind::Import, {env::CheckResult::Status::Raised, std::move(errors)},
                         catalogue::Catalogue::builtin())
        .kind;
}

} // namespace

TEST_CASE("the modules to import are told from the files") {
    CHECK(modules_in("PyYAML", {"_yaml/__init__.py", "yaml/__init__.py",
                                "yaml/_yaml.cpython-312-x86_64-linux-gnu.so"}) == "yaml");
    CHECK(modules_in("sympy", {"../../../bin/isympy", "isympy.py", "sympy/__init__.py"}) == "sympy");
    CHECK(modules_in("ujson", {"ujson.cp312-win_amd64.pyd", "libhelper.so", "3c2__mypyc.abi3.so", "ujson.libs/a.so"}) ==
          "ujson");
    CHECK(modules_in("protobuf", {"google/protobuf/__init__.py", "google/protobuf/util/__init__.py",
                                  "google/_upb/m.abi3.so"}) == "google.protobuf");
    CHECK(modules_in("jaraco.context", {"jaraco/context.py"}) == "jaraco.context");
    CHECK(modules_in("demo", {"demo.py", "tests/__init__.py", "examples/run.py", "setup.py", "test_demo.py"}) ==
          "demo");
    CHECK(modules_in("comfy-aimdo", {"comfy_aimdo/aimdo.so", "comfy_aimdo/control.py", "comfy_aimdo/win.py"}).empty());
    CHECK(modules_in("demo", {"demo.py", "native.so", "plugins/native.so"}) == "demo");
    CHECK(modules_in("tool", {"toolkit/__init__.py", "train.py", "run_tool.py"}) == "toolkit");
    CHECK(modules_in("PySocks", {"socks.py", "sockshandler.py"}) == "socks");
    CHECK(modules_in("python-ranges", {"interval.py"}) == "interval");
    CHECK(modules_in("experiments", {"train.py", "download.py"}).empty());
    CHECK(modules_in("build", {"build/__init__.py"}) == "build");
    CHECK(modules_in("types-requests", {"requests-stubs/__init__.pyi"}).empty());
    CHECK(modules_in("amd-torch-device-gfx1100", {"torch/.kpack/gfx1100.kpack", "torch/lib/libkernels.so"}).empty());
}

TEST_CASE("an optional import is found in source, by when it runs") {
    const auto on_load = [](const char* source) {
        return env::imports_any(source, {"torchao"}, env::ImportDepth::OnLoad);
    };
    CHECK(on_load("try:\n    import os, torchao.quantization as q\nexcept ImportError:\n    pass\n"));
    CHECK(on_load("def f():\n    pass\n\nif ok:\r\n    from torchao import x\r\n"));
    CHECK(on_load("found = importlib.util.find_spec('torchao')\n"));
    CHECK_FALSE(on_load("import torchaos\nfrom . import torchao\n# import torchao\n"));

    const char* lazy = "def quantize():\n    import torchao\n";
    CHECK_FALSE(on_load(lazy));
    CHECK(env::imports_any(lazy, {"torchao"}, env::ImportDepth::Anywhere));
}

TEST_CASE("a failure is judged by its whole chain") {
    using Kind = env::Diagnosis::Kind;
    CHECK(kind_of({"RuntimeError: failed to load", "ImportError: _C.so: undefined symbol: _ZN3c10"}) == Kind::Abi);
    CHECK(kind_of({"RuntimeError: operator torchvision::nms does not exist"}) == Kind::Abi);
    CHECK(kind_of({"ImportError: libcudart.so.12: cannot open shared object file"}) == Kind::Abi);
    CHECK(kind_of({"ImportError: no backend", "OSError: libasound.so.2: cannot open shared object file"}) ==
          Kind::Lacking);
    CHECK(kind_of({"TclError: no display name and no $DISPLAY environment variable"}) == Kind::Lacking);
    CHECK(kind_of({"RuntimeError: No CUDA GPUs are available"}) == Kind::NoGpu);
    CHECK(kind_of({"ImportError: DLL load failed while importing _C: Das Modul wurde nicht gefunden."}) ==
          Kind::Lacking);
    CHECK(kind_of({"ImportError: DLL load failed: The specified procedure could not be found."}) == Kind::Abi);
    CHECK(kind_of({"SyntaxError: invalid syntax"}) == Kind::Other);
    CHECK(kind_of({"ImportError: cannot import name 'x' from 'demo.configuration'"}) == Kind::Other);
}

TEST_CASE("the first rule that fits decides") {
    using env::rule_on;
    using env::Ruling;
    using Kind = env::Diagnosis::Kind;
    using Before = env::Circumstances::Before;
    CHECK(rule_on(Kind::NoGpu, {.kind = env::Check::Kind::Kernels}) == Ruling::GpuSkipped);
    CHECK(rule_on(Kind::Other, {.kind = env::Check::Kind::Kernels, .lenient = true}) == Ruling::RollBack);
    CHECK(rule_on(Kind::Crash, {.kind = env::Check::Kind::Attention}) == Ruling::Warn);
    CHECK(rule_on(Kind::Abi, {.before = Before::Worked, .lenient = true}) == Ruling::Warn);
    CHECK(rule_on(Kind::Abi, {.before = Before::WasBroken, .requested = true}) == Ruling::Warn);
    CHECK(rule_on(Kind::Abi, {.before = Before::Worked, .left_behind_by_backend = true}) == Ruling::OfferDoctor);
    CHECK(rule_on(Kind::Lacking, {.before = Before::Worked}) == Ruling::RollBack);
    CHECK(rule_on(Kind::Lacking, {.requested = true}) == Ruling::Warn);
    CHECK(rule_on(Kind::Crash, {}) == Ruling::RollBack);
    CHECK(rule_on(Kind::Abi, {.left_behind_by_backend = true}) == Ruling::RollBack);
    CHECK(rule_on(Kind::Other, {.requested = true}) == Ruling::RollBack);
    CHECK(rule_on(Kind::Other, {}) == Ruling::Warn);
}
