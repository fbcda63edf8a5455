#include "ops/build/source.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "ops/git.h"
#include "ops/records/known_code.h"
#include "ops/stopwatch.h"
#include "ops/toml_file.h"
#include "spec/filename.h"
#include "wheel/dist_info.h"
#include "wheel/packed.h"
#include "wheel/sdist.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// A plain clone, and an archive of a repository, leave a submodule's folder empty.
void refuse_absent_submodule(const base::Path& folder) {
    if (base::is_directory(folder) && !base::list_directory(folder).empty()) {
        return;
    }
    for (const base::Path& above : base::folders_up_from(folder.parent_path())) {
        const std::string modules = base::read_file_if_present(above / ".gitmodules").value_or("");
        const auto is_its_path = [&](std::string_view line) {
            const auto setting = base::split_once(line, '=');
            return setting && base::trim(setting->first) == "path" &&
                   base::is_within(folder, above / base::to_path(base::trim(setting->second)));
        };
        if (std::ranges::any_of(base::split_lines(modules), is_its_path)) {
            throw base::bad_input(
                fmt::format("{} is a git submodule that has not been fetched", base::to_text(folder)),
                base::exists(above / ".git")
                    ? fmt::format("run `git submodule update --init --recursive` in {}", base::to_text(above))
                    : "an archive of a repository lacks them, so get it with `git clone --recursive`");
        }
    }
}

bool is_kind(const resolver::Artifact& artifact, spec::DirectUrl::Kind kind) {
    return artifact.direct && artifact.direct->kind == kind;
}

/// An editable install points at its source, which must therefore last.
base::Path checkout_of(const spec::PackageName& name, const BuildSetting& setting) {
    const base::Path usual = setting.interpreter.venv.value_or(base::current_directory()) / "src";
    return setting.request.options.build.checkouts.value_or(usual) / name.to_string();
}

} // namespace

spec::DirectUrl as_installed(const spec::DirectUrl& source, const spec::PackageName& name,
                             const BuildSetting& setting) {
    if (!source.editable || source.kind != spec::DirectUrl::Kind::Git) {
        return source;
    }
    return {.kind = spec::DirectUrl::Kind::Directory,
            .url = base::file_url(checkout_of(name, setting) / base::to_path(source.subdirectory)),
            .editable = true};
}

Source::Source(const BuildSetting& setting, resolver::Artifact artifact)
    : setting_(setting), artifact_(std::move(artifact)) {
    identify();
}

void Source::identify() {
    if (is_kind(artifact_, spec::DirectUrl::Kind::Git)) {
        const auto& adaptation = setting_.request.goal.adaptation;
        const auto date =
            adaptation && adaptation->date
                ? std::optional(
                      std::max(*adaptation->date, resolver::date_of_wheels_for(setting_.interpreter.target.python())))
                : std::nullopt;
        identity_ = artifact_.direct->commit = GitRepository(setting_.context, *artifact_.direct).fetch(date);
    } else if (artifact_.file) {
        // A hash that is known beforehand finds an earlier build without a download.
        const auto sha256 = spec::find_sha256(artifact_.file->hashes);
        const auto& allowed = artifact_.allowed_hashes;
        const bool known = sha256 && (allowed.empty() || base::has(allowed, *sha256));
        identity_ =
            known ? sha256->hex : setting_.context.client().download({{*artifact_.file, allowed}}).front().sha256;
        if (artifact_.direct) {
            artifact_.direct->hashes = {{"sha256", identity_}};
        }
    }
}

std::string Source::title() const {
    if (is_kind(artifact_, spec::DirectUrl::Kind::Directory)) {
        return base::to_text(*base::file_url_path(artifact_.direct->url));
    }
    return artifact_.file ? artifact_.file->filename : artifact_.url();
}

std::vector<std::string> Source::config_settings() const {
    std::vector<std::string> settings = setting_.request.options.build.config_settings;
    const auto& by_package = setting_.request.options.build.config_settings_for;
    if (const auto own = artifact_.name ? by_package.find(*artifact_.name) : by_package.end();
        own != by_package.end()) {
        std::ranges::copy(own->second, std::back_inserter(settings));
    }
    std::ranges::copy(artifact_.config_settings, std::back_inserter(settings));
    return settings;
}

std::string Source::torch_key() const {
    return fmt::format("\ntorch {} {}{}", setting_.torch ? setting_.torch->to_string() : "", recipe_.isolated,
                       recipe_.torch_key());
}

std::optional<base::Path> Source::cache_entry(bool with_torch) const {
    if (identity_.empty() || is_editable()) {
        return std::nullopt;
    }
    std::string key =
        fmt::format("{}\n{}\n{}\n{}\n{}", identity_, artifact_.direct ? artifact_.direct->subdirectory : "",
                    setting_.interpreter.target.tags().ranked().front(), base::join(config_settings(), "\n"),
                    base::join(setting_.request.options.build.constraints, "\n"));
    if (with_torch && !setting_.torch && recipe_.isolated) {
        return std::nullopt;
    }
    key += recipe_.key + (with_torch ? torch_key_ : "");
    return setting_.context.cache().bucket(wheel::Bucket::Builds) / base::sha256(key).hex().substr(0, 32);
}

std::optional<base::Path> Source::find_cached(std::string_view suffix) {
    for (const bool with_torch : {false, true}) {
        const auto entry = with_torch || recipe_.isolated ? cache_entry(with_torch) : std::nullopt;
        for (const base::DirectoryEntry& file :
             entry ? base::list_directory(*entry) : std::vector<base::DirectoryEntry>()) {
            if (file.name.ends_with(suffix)) {
                uses_torch_ = with_torch;
                return *entry / base::to_path(file.name);
            }
        }
    }
    return std::nullopt;
}

std::optional<spec::CoreMetadata> Source::cached_metadata() {
    const auto file = find_cached(wheel::Cache::fields_extension);
    const std::string bytes = file ? base::read_file(*file) : "";
    auto packed = wheel::PackedReader::open(bytes);
    auto metadata = spec::CoreMetadata::parse(packed ? packed->text() : "");
    return metadata ? std::optional(*std::move(metadata)) : std::nullopt;
}

std::optional<base::Path> Source::cached_wheel() {
    auto file = find_cached(".whl");
    try {
        if (file) {
            static_cast<void>(setting_.context.client().store().add_file(*file));
        }
    } catch (const base::Error& error) {
        if (error.kind() != base::ErrorKind::BadInput) {
            throw;
        }
        base::remove_file(*file);
        file.reset();
    }
    is_kept_ = file.has_value();
    return file;
}

base::Path Source::unpack() {
    if (is_kind(artifact_, spec::DirectUrl::Kind::Directory)) {
        return *base::file_url_path(artifact_.direct->url);
    }
    const base::Path& place = scratch_.emplace(setting_.context.cache().temp_directory("source")).path();
    if (is_kind(artifact_, spec::DirectUrl::Kind::Git)) {
        GitRepository(setting_.context, *artifact_.direct).check_out(identity_, place);
        return place;
    }
    const auto archive = setting_.context.client().download({{*artifact_.file, artifact_.allowed_hashes}}).front();
    return wheel::unpack_sdist(archive.path, place);
}

const base::Path& Source::folder() {
    if (!folder_) {
        folder_ = base::absolute_path(unpack() / base::to_path(artifact_.direct ? artifact_.direct->subdirectory : ""));
    }
    if (!base::is_directory(*folder_) && is_kind(artifact_, spec::DirectUrl::Kind::Directory)) {
        refuse_absent_submodule(*folder_);
        throw base::bad_input(fmt::format("there is no folder {}", base::to_text(*folder_)), "check the path");
    }
    if (!base::exists(*folder_ / "pyproject.toml") && !base::exists(*folder_ / "setup.py") &&
        !base::exists(*folder_ / "setup.cfg")) {
        refuse_absent_submodule(*folder_);
        const base::Path list = *folder_ / "requirements.txt";
        throw base::bad_input(fmt::format("{} is not a Python project: it has no pyproject.toml or setup.py", title()),
                              is_kind(artifact_, spec::DirectUrl::Kind::Directory) && base::exists(list)
                                  ? fmt::format("to install what it needs, use `-r {}`", base::to_text(list))
                                  : "name the project's own folder; in a URL that is `#subdirectory=FOLDER`");
    }
    return *folder_;
}

spec::PyProject Source::pyproject() {
    const base::Path file = folder() / "pyproject.toml";
    return base::exists(file) ? *spec::PyProject::parse(read_toml_text(file), title() + "/pyproject.toml")
                              : spec::PyProject();
}

spec::BuildSystem Source::build_system() {
    return pyproject().build_system();
}

Build& Source::build() {
    if (setting_.context.deferred_builds() != nullptr) {
        throw base::Error(base::ErrorKind::Deferred, "a build has not been allowed");
    }
    if (!build_) {
        require_known_code(setting_.context, setting_.request, artifact_, folder());
        const auto& places = setting_.request.options.build_places;
        const auto own = places.find(artifact_.direct ? artifact_.direct->url : artifact_.file->index);
        build_.emplace(setting_, BuildJob{title(), folder(), build_system(), is_editable(), config_settings(), recipe_,
                                          own != places.end() ? own->second : spec::Places()});
    }
    return *build_;
}

std::optional<spec::CoreMetadata> Source::static_metadata() {
    // Asking a known extension's backend takes a torch, which is not chosen until its metadata is known.
    const auto is_enough = [&](const spec::CoreMetadata& it) {
        return recipe_.extension != nullptr && !it.requirements.empty();
    };
    // In a working copy a PKG-INFO may be left over from any earlier state.
    if (const auto text = artifact_.file ? base::read_file_if_present(folder() / "PKG-INFO") : std::nullopt) {
        if (auto metadata = spec::CoreMetadata::parse(*text);
            metadata && (metadata->has_static_dependencies() || is_enough(*metadata))) {
            return *std::move(metadata);
        }
    }
    return pyproject().static_metadata();
}

spec::CoreMetadata Source::built_metadata() {
    std::optional<std::string> text = wheel_ ? std::nullopt : build().metadata();
    if (!text) {
        text = wheel::metadata_fields(unpacked_wheel());
    }
    // What cannot be built without torch cannot be imported without it either.
    auto metadata =
        spec::CoreMetadata::parse((build_ && build_->needed_torch() ? "Requires-Dist: torch\n" : "") + *text);
    if (!metadata) {
        throw metadata.error().within(title());
    }
    if (const auto entry = build_ ? cache_entry(build_->uses_torch()) : std::nullopt) {
        wheel::PackedWriter packed;
        packed.text(metadata->headers.to_string());
        base::write_file_atomically(*entry / fmt::format("{}{}", metadata->name, wheel::Cache::fields_extension),
                                    std::move(packed).finish());
    }
    return *std::move(metadata);
}

std::optional<spec::CoreMetadata> Source::likely_metadata() {
    if (!artifact_.file) {
        const spec::PyProject project = pyproject();
        auto stated = project.static_metadata() ? project.static_metadata() : project.static_dependencies();
        // The rest of a repository's plan can be shown without it.
        const bool stands_in = !stated && artifact_.name && setting_.request.goal.adaptation;
        return stands_in ? spec::CoreMetadata{*artifact_.name, spec::Version::from_release({0})} : std::move(stated);
    }
    if (auto stated = spec::CoreMetadata::parse(base::read_file_if_present(folder() / "PKG-INFO").value_or(""))) {
        return *std::move(stated);
    }
    const auto release = artifact_.name ? spec::SdistFilename::parse(artifact_.file->filename, *artifact_.name)
                                        : spec::SdistFilename::parse(artifact_.file->filename);
    return release ? std::optional(spec::CoreMetadata{release->name, release->version}) : std::nullopt;
}

const spec::CoreMetadata& Source::metadata() {
    if (metadata_) {
        return *metadata_;
    }
    if (auto cached = cached_metadata()) {
        return metadata_.emplace(std::move(*cached));
    }
    wheel_ = cached_wheel();
    // A backend may add what its way of making an editable needs.
    metadata_ = wheel_ || is_editable() ? std::nullopt : static_metadata();
    if (auto* deferred = setting_.context.deferred_builds(); deferred != nullptr && !metadata_ && !wheel_) {
        metadata_ = likely_metadata();
        base::add_once(*deferred, title());
    }
    return metadata_ ? *metadata_ : metadata_.emplace(built_metadata());
}

void Source::follow_setting(const std::optional<spec::PackageName>& name) {
    const std::vector<std::string> settings = config_settings();
    artifact_.name = name ? name : artifact_.name;
    const Recipe earlier = std::exchange(recipe_, Recipe::of(setting_, artifact_.name));
    const bool torch_differs = torch_key() != torch_key_;
    torch_key_ = torch_key();
    const bool has_torch = build_ ? build_->uses_torch() : uses_torch_;
    if (earlier.key != recipe_.key || earlier.isolated != recipe_.isolated || earlier.extension != recipe_.extension ||
        earlier.missing_toolkit != recipe_.missing_toolkit || settings != config_settings() ||
        (has_torch && (torch_differs || earlier.has_rocm_wheels != recipe_.has_rocm_wheels))) {
        staged_.reset();
        wheel_.reset();
        build_.reset();
    }
}

std::optional<env::Checkout> Source::checkout() {
    if (!is_editable() || !is_kind(artifact_, spec::DirectUrl::Kind::Git)) {
        return std::nullopt;
    }
    const spec::PackageName& name = metadata().name;
    return env::Checkout{.package = name,
                         .folder = checkout_of(name, setting_),
                         .to = {identity_, GitRepository(setting_.context, *artifact_.direct).branch()}};
}

void Source::build_in(const base::Path& home) {
    const GitRepository repository(setting_.context, *artifact_.direct);
    repository.check_out(identity_, home);
    repository.put_on_branch(identity_, home);
    folder_ = base::absolute_path(home / base::to_path(artifact_.direct->subdirectory));
    staged_.reset();
    wheel_.reset();
    build_.reset();
    wheel();
}

const base::Path& Source::wheel() {
    wheel_ = wheel_ ? wheel_ : cached_wheel();
    if (wheel_) {
        return *wheel_;
    }
    const Stopwatch stopwatch;
    base::Path built = build().wheel();
    setting_.context.reporter().step(fmt::format("Built {} in {}", title(), stopwatch));
    uses_torch_ = build_->uses_torch();
    if (const auto entry = cache_entry(uses_torch_)) {
        // Only a sound wheel is worth keeping.
        static_cast<void>(setting_.context.client().store().add_file(built));
        base::move_tree(built, *entry / built.filename());
        built = *entry / built.filename();
        is_kept_ = true;
        // Its venv has the links to torch's files, which the environment would otherwise have to copy.
        if (metadata_) {
            build_.reset();
        }
    }
    return wheel_.emplace(std::move(built));
}

wheel::StoredWheel Source::unpacked_wheel() {
    const base::Path& file = wheel();
    const wheel::Store& store = setting_.context.client().store();
    if (is_kept_) {
        return store.add_file(file);
    }
    if (!staged_) {
        staged_.emplace(store.stage_file(file));
    }
    return staged_->content;
}

} // namespace rwheel::ops
