#include "ops/shim/uv_shim.h"

#include "base/fs/file_lock.h"
#include "base/fs/temp_directory.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/venv/venv_config.h"
#include "ops/shim/pip_shim.h"
#include "ops/shim/record.h"

namespace rwheel::ops {
namespace {

using base::Path;

constexpr const char* original_suffix = "-original";

Path beside(const Path& program, std::string_view suffix) {
    return program.parent_path() / base::to_path(base::to_text(program.stem()).append(suffix));
}

Path record_of(const Path& program) {
    return beside(program, ".rwheel.json");
}

Path lock_of(const Path& program) {
    return beside(program, ".rwheel.lock");
}

std::vector<std::string> adopted_pythons(const Path& program) {
    return read_shim_record(record_of(program)).value_or(base::Json{})["pythons"].texts();
}

void save(const UvShim& shim, const std::vector<std::string>& pythons) {
    write_shim_record(record_of(shim.path),
                      base::Json::Object{{"settings", shim.settings}, {"pythons", base::Json::array_of(pythons)}});
}

/// Those that still exist and still have the shim.
std::vector<env::Environment> adopted_environments(const Context& context, const Path& program) {
    std::vector<env::Environment> environments;
    for (const std::string& python : adopted_pythons(program)) {
        if (!base::is_file(base::to_path(python))) {
            continue;
        }
        try {
            auto environment = env::Environment::of(env::Interpreter::query(base::to_path(python), context.cache()));
            if (pip_shim_settings(environment)) {
                environments.push_back(std::move(environment));
            }
        } catch (const base::Error& error) {
            // A venv outlives the Python that it was made from, and must not keep the real uv from coming back.
            if (error.kind() != base::ErrorKind::BadInput) {
                throw;
            }
            context.reporter().warning(fmt::format("passing over a venv: {}", error.message()));
        }
    }
    return environments;
}

/// Launchers download a new uv over the shim when they update, so the record alone does not tell.
bool is_real_uv(const Path& path) {
    if (!base::is_file(path)) {
        return false;
    }
    const std::string text = base::run({path, {"--version"}}).output;
    return text.starts_with("uv ") && !base::contains(text, "rwheel");
}

} // namespace

std::optional<UvShim> UvShim::at(const Path& path) {
    const auto record = read_shim_record(record_of(path));
    return record ? std::optional(UvShim{path, (*record)["settings"]}) : std::nullopt;
}

Path UvShim::original() const {
    return beside(path, original_suffix + base::to_text(path.extension()));
}

UvShim UvShim::install(const Context& context, const Path& path, const base::Json& settings) {
    if (const auto other = at(path.parent_path() /
                              base::to_path(base::replace_all(base::to_text(path.filename()), original_suffix, "")));
        other && other->original() == path) {
        throw base::bad_input(fmt::format("`{}` is the real uv, which a shim has set aside", base::to_text(path)),
                              fmt::format("name `{}`", base::to_text(other->path)));
    }
    UvShim shim{path, settings};
    const bool real = is_real_uv(path);
    if (!real && !base::is_file(shim.original())) {
        throw base::bad_input(fmt::format("`{}` is not uv", base::to_text(path)),
                              "name the launcher's own uv file, or copy a uv there first");
    }
    const base::FileLock lock = base::FileLock::acquire(lock_of(path));
    save(shim, adopted_pythons(path));
    if (real) {
        base::rename(path, shim.original());
    }
    try {
        place_this_program(path);
    } catch (const base::Error&) {
        if (real) {
            base::rename(shim.original(), path);
        }
        throw;
    }
    for (const env::Environment& environment : adopted_environments(context, path)) {
        install_pip_shim(environment, settings);
    }
    return shim;
}

void UvShim::adopt(const env::Environment& environment, base::Reporter& reporter) const {
    if (environment.kind != env::Environment::Kind::Venv || pip_shim_settings(environment)) {
        return;
    }
    // The real pip can do no harm where nothing can be written.
    if (base::try_on_disk([&] { const base::TempDirectory probe(environment.root(), ".rwheel-"); })) {
        return;
    }
    try {
        const base::FileLock lock = base::FileLock::acquire(lock_of(path));
        std::vector<std::string> pythons = adopted_pythons(path);
        base::add_once(pythons, base::to_text(environment.interpreter.executable));
        save(*this, pythons);
        install_pip_shim(environment, settings);
    } catch (const base::Error& error) {
        reporter.warning(fmt::format("pip in this venv is still the real pip: {}", error.message()));
    }
}

void UvShim::remove(const Context& context) const {
    for (const env::Environment& environment : adopted_environments(context, path)) {
        remove_pip_shim(environment, context.reporter());
    }
    if (is_real_uv(path)) {
        base::remove_file(original());
    } else {
        base::rename(original(), path);
    }
    base::remove_file(record_of(path));
    base::remove_file(lock_of(path));
}

std::optional<Path> find_uv_for(const Path& python) {
    const std::string name = fmt::format("uv{}", program_suffix());
    std::vector<Path> folders{python.parent_path()};
    // A venv that was filled by copying site-packages has no scripts.
    if (auto config = env::VenvConfig::read(python.parent_path().parent_path())) {
        folders.push_back(base::to_path(config->values["home"]));
    }
    for (const Path& folder : folders) {
        for (const Path& candidate : {folder / name, folder / "Scripts" / name}) {
            if (base::is_file(candidate)) {
                return candidate;
            }
        }
    }
    return base::find_program("uv");
}

std::string version_text_of(const Path& program) {
    const base::Outcome outcome = base::run({program, {"--version"}});
    if (!outcome.succeeded() || outcome.output.empty()) {
        throw base::bad_input(
            fmt::format("`{} --version` failed: {}", base::to_text(program), base::trim(outcome.errors)));
    }
    return std::string(base::split_lines(outcome.output).front());
}

bool UvShim::is_overwritten() const {
    return is_real_uv(path);
}

} // namespace rwheel::ops
