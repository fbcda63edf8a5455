#include "spec/uv_lock.h"

#include "fuzz.h"

using namespace rwheel;

void check_input(std::string_view input) {
    const auto lock = spec::UvLock::parse(input, "/project/uv.lock");
    if (!lock) {
        return;
    }
    for (const spec::UvLock::Package& package : lock->packages) {
        if (lock->project(package.files.name) != &package) {
            continue;
        }
        spec::ProjectChoice choice{package.files.name};
        const std::size_t plain = lock->reach({choice}, {}, {}).size();
        require(plain >= 1 && plain <= lock->packages.size(), "a project reaches itself, and nothing twice");
    }
}
