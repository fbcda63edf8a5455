#pragma once

#include "base/text/format.h"
#include "support/folders.h"
#include "wheel/store.h"
#include "wheel/wheel_writer.h"

namespace rwheel::test {

struct ScratchStore {
    base::TempDirectory folder = scratch_directory();
    base::Path root = folder.path() / "cache";

    /// A wheel of version 1.0 with these files.
    [[nodiscard]] base::Path make_wheel(std::vector<wheel::NewFile> files, std::string_view name = "demo") const {
        files.push_back(
            {fmt::format("{}-1.0.dist-info/METADATA", name), fmt::format("Name: {}\nVersion: 1.0\n", name)});
        files.push_back({fmt::format("{}-1.0.dist-info/WHEEL", name), "Wheel-Version: 1.0\n"});
        auto path = folder.path() / fmt::format("{}-1.0-py3-none-any.whl", name);
        wheel::write_wheel(path, std::move(files));
        return path;
    }

    /// Each call stands for a run of its own.
    [[nodiscard]] wheel::StoredWheel add(const base::Path& path) const {
        return wheel::Store(wheel::Cache(root)).add_file(path);
    }
    [[nodiscard]] bool holds(const wheel::StoredWheel& stored) const {
        return wheel::Store(wheel::Cache(root)).find(stored.sha256).has_value();
    }
};

} // namespace rwheel::test
