#pragma once

#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/wheel_layout.h"
#include "env/transaction/transaction.h"
#include "support/cpython.h"
#include "support/folders.h"
#include "wheel/store.h"
#include "wheel/wheel_writer.h"

#include <map>

namespace rwheel::test {

/// A venv with no Python in it, as a transaction runs none.
class ScratchEnvironment {
public:
    using Snapshot = std::map<std::string, std::string>;

    ScratchEnvironment() { base::create_directories(site()); }

    [[nodiscard]] const env::Environment& get() const { return environment_; }
    [[nodiscard]] const base::Path& site() const { return environment_.scheme.purelib; }

    [[nodiscard]] env::Payload wheel(std::string_view name, std::string_view version,
                                     std::vector<wheel::NewFile> files) const {
        const std::string dist_info = fmt::format("{}-{}.dist-info/", name, version);
        files.push_back({dist_info + "METADATA", fmt::format("Name: {}\nVersion: {}\n", name, version)});
        files.push_back({dist_info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"});
        const base::Path path = folder_.path() / fmt::format("{}-{}-py3-none-any.whl", name, version);
        wheel::write_wheel(path, std::move(files));
        return env::lay_out(wheel::Store(cache_).add_file(path), {}, environment_);
    }

    /// Removes the `.dist-info` folders named, and adds the payloads.
    void change(const std::vector<std::string>& removed, std::vector<env::Payload> added,
                const env::Mover& mover = env::Mover::real()) const {
        env::Change change{.added = std::move(added)};
        for (const std::string& name : removed) {
            change.removed.push_back(site() / (name + ".dist-info"));
        }
        base::Reporter silent;
        const env::State state = env::State::load(environment_);
        env::Transaction transaction(environment_, state, silent, mover);
        transaction.stage(env::Installed::scan(environment_), std::move(change), env::LinkMode::Clone);
        transaction.apply();
        transaction.commit(state, {});
    }

    void recover(const env::Mover& mover = env::Mover::real()) const {
        base::Reporter silent;
        env::recover(environment_, env::State::load(environment_), silent, mover);
    }

    /// Every file and folder but rwheel's own.
    [[nodiscard]] Snapshot snapshot(const std::string& prefix = "") const {
        Snapshot all;
        for (const base::DirectoryEntry& entry : base::list_directory(environment_.root() / prefix)) {
            const std::string path = prefix + entry.name;
            if (entry.kind != base::FileKind::Directory) {
                all[path] = base::read_file(environment_.root() / path);
            } else if (entry.name != env::Environment::state_folder_name) {
                all[path + "/"];
                all.merge(snapshot(path + "/"));
            }
        }
        return all;
    }

private:
    static env::Environment environment_in(const base::Path& root) {
        const auto target = test::cpython(spec::Version::from_release({3, 12}), spec::Platform::parse("linux").value());
        return env::Environment::of({.executable = root / "bin" / "python",
                                     .venv = root,
                                     .target = target,
                                     .scheme = {root / "site", root / "site", root / "bin", root, root / "include"}});
    }

    base::TempDirectory folder_ = scratch_directory();
    wheel::Cache cache_{folder_.path() / "cache"};
    env::Environment environment_ = environment_in(folder_.path() / "venv");
};

} // namespace rwheel::test
