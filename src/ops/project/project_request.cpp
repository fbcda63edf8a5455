#include "ops/project/sync.h"

#include "backend/decide/inputs.h"
#include "backend/extensions/extension_record.h"
#include "backend/vendors/amd.h"
#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/url_text.h"
#include "ops/build/source_builder.h"
#include "ops/inputs/project_sources.h"
#include "ops/inputs/toml_file.h"
#include "ops/project/declared.h"
#include "ops/project/stale_lock.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using Locked = spec::UvLock::Package;

std::optional<spec::UvLock> read_uv_lock(const base::Path& file) try {
    return base::exists(file) ? std::optional(spec::UvLock::parse(read_toml_text(file), file).value()) : std::nullopt;
} catch (const base::Error& error) {
    throw error.hint().empty() ? error.with_hint("add `--upgrade` to resolve without it") : error;
}

/// Nothing if the build fails, as the install will say why, or if it needs a torch, which is not chosen yet.
std::optional<spec::CoreMetadata> built_needs(const Context& context, const env::Interpreter& interpreter,
                                              const Request& request, const Locked& package) {
    const auto is_torch = [](const std::string& it) {
        const auto requirement = spec::Requirement::parse_leniently(it);
        return requirement && requirement->name == env::torch_name();
    };
    try {
        if (!request.build.isolated || request.build.not_isolated.contains(package.files.name) ||
            request.build.extra_requirements.contains(package.files.name) ||
            std::ranges::any_of(pyproject_in(package.folder).value_or(spec::PyProject()).build_system().requirements,
                                is_torch)) {
            return std::nullopt;
        }
        auto folder = resolver::Artifact::at({spec::DirectUrl::Kind::Directory, base::file_url(package.folder)});
        return SourceBuilder(context, interpreter, request).metadata(folder);
    } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::Interrupted) {
            throw;
        }
        context.reporter().detail(error.message());
        return std::nullopt;
    }
}

std::string version_text(const Locked& package) {
    return package.files.version ? package.files.version->to_string() : "";
}

bool is_pure(const Locked& package) {
    return std::ranges::any_of(package.files.wheels,
                               [](const spec::Pylock::File& it) { return it.name.ends_with("-any.whl"); });
}

std::string reason_of(const gpu::VendorPackage& entry) {
    return fmt::format("it serves only {} GPUs{}", gpu::runtime_title(entry.runtime),
                       entry.instead ? fmt::format("; in its place is {}", *entry.instead) : "");
}

} // namespace

std::string Departure::to_string() const {
    return taken.empty() ? fmt::format("{} {} is left out: {}", name, locked, reason)
                         : fmt::format("{} {} becomes {}: {}", name, locked, taken, reason);
}

base::Json Departure::to_json() const {
    return base::Json::Object{{"name", name.to_string()},
                              {"locked", locked},
                              {"version", base::Json::text_or_null(taken)},
                              {"reason", reason}};
}

ProjectRequest::ProjectRequest(const Context& context, const Workspace& workspace, const SyncOptions& options,
                               Request settings, const spec::Target& target, const env::Interpreter* builder)
    : context_(context), workspace_(workspace), request_(std::move(settings)) {
    if (options.adds_limits && options.lock != SyncOptions::Lock::IfFresh) {
        throw base::bad_input("`-c`, `--override` and `--excludes` cannot apply to a lock that must stay as it is",
                              "leave them out, or leave out `--locked` and `--frozen`");
    }
    log_in_to_indexes(context, workspace.file);
    for (const Project& project : workspace.projects) {
        log_in_to_indexes(context, project.file);
    }
    const bool asks_for_cpu = options.parts.extras.contains(*spec::PackageName::parse("cpu"));
    hardware_ = hardware_for(context, request_.gpu, target.platform().os, !asks_for_cpu);
    if (!follow_pylock(options, target)) {
        follow_uv_lock_if_fresh(options, target, builder);
    }
    std::erase_if(request_.wanted.requirements,
                  [&](const spec::UserRequirement& it) { return options.parts.not_installed.contains(*it.name); });
    for (spec::UserRequirement& line : request_.wanted.requirements) {
        if (line.source && !options.editable) {
            line.source->editable = false;
        }
    }
}

bool ProjectRequest::follow_pylock(const SyncOptions& options, const spec::Target& target) {
    if (!options.follows_pylock || request_.upgrade_requested || !has_only_pylock(workspace_)) {
        return false;
    }
    may_leave_pylock_ = options.lock == SyncOptions::Lock::IfFresh;
    try {
        pylock_.emplace(workspace_, options.parts, target, request_);
    } catch (const base::Error& error) {
        if (error.kind() != base::ErrorKind::NotFound || !may_leave_pylock_) {
            throw;
        }
        context_.reporter().warning(fmt::format("pylock.toml is not followed: {}", error.message()));
        return false;
    }
    request_.upgrade.all = false;
    add_declared(context_, workspace_, options.parts, target.markers(), request_);
    if (request_.retarget == true || !pylock_->has(env::torch_name())) {
        choose_for_card();
    }
    pylock_->merge_into(request_, context_.catalogue(), options.lock == SyncOptions::Lock::AsItIs);
    if (const std::string stale = pylock_->why_stale(); !stale.empty() && !may_leave_pylock_) {
        throw base::not_found(fmt::format("pylock.toml cannot be followed: {}", stale),
                              "run `rwheel sync` and `rwheel lock`, or leave out `--locked`");
    }
    return true;
}

void ProjectRequest::follow_uv_lock_if_fresh(const SyncOptions& options, const spec::Target& target,
                                             const env::Interpreter* builder) {
    const bool upgrades = std::exchange(request_.upgrade_requested, false);
    request_.upgrade.all = request_.upgrade.all || upgrades;
    const auto lock = upgrades ? std::nullopt : read_uv_lock(workspace_.root / "uv.lock");
    const auto ask_backend = [&](const Locked& package) -> std::optional<spec::CoreMetadata> {
        // Only what this sync would build anyway.
        const auto wanted =
            lock->reach(workspace_.choose(options.parts), workspace_.root_groups(options.parts), target.markers());
        const bool is_left_out = options.parts.not_installed.contains(package.files.name) ||
                                 (!options.parts.installs_project && package.folder == workspace_.current);
        return builder != nullptr && !is_left_out && base::has(wanted, &package)
                   ? built_needs(context_, *builder, request_, package)
                   : std::nullopt;
    };
    const std::string stale =
        !lock ? "there is none"
        : options.lock == SyncOptions::Lock::AsItIs
            ? ""
            : why_stale(*lock, {workspace_, request_, target.markers(), options.prerelease, ask_backend});
    if (!stale.empty() && options.lock != SyncOptions::Lock::IfFresh) {
        throw base::not_found(fmt::format("uv.lock cannot be followed: {}", stale),
                              "run `uv lock`, or leave out `--locked` and `--frozen`");
    }
    const std::vector<Locked> none;
    if (lock) {
        note_folders(*lock);
    }
    if (stale.empty() && request_.upgrade.names.empty() && !options.adds_limits) {
        request_.upgrade.all = false;
        follow_lock(*lock, options, target);
        return;
    }
    if (options.write_lock && builder != nullptr && options.lock == SyncOptions::Lock::IfFresh &&
        !options.adds_limits && follow_new_lock(options, target)) {
        return;
    }
    // Versions that were chosen from the other end are no guide.
    const bool keeps_versions = lock && resolution_name(*lock) == resolution_name(request_.preference);
    if (lock && !stale.empty()) {
        context_.reporter().note(fmt::format("uv.lock is out of date, as {}{}", stale,
                                             keeps_versions ? "; its versions are kept where they fit" : ""));
    }
    request_.upgrade.all = lock ? !keeps_versions : request_.upgrade.all;
    for (const Locked& package : keeps_versions ? lock->packages : none) {
        if (package.files.version && !context_.catalogue().is_exclusive(package.files.name)) {
            request_.preferences.insert_or_assign(package.files.name, *package.files.version);
        }
    }
    add_declared(context_, workspace_, options.parts, target.markers(), request_);
    choose_for_card();
}

void ProjectRequest::note_folders(const spec::UvLock& lock) {
    for (const Locked& package : lock.packages) {
        if (!package.folder.empty()) {
            folders_.insert(package.folder);
        }
    }
}

bool ProjectRequest::follow_new_lock(const SyncOptions& options, const spec::Target& target) {
    const base::Path file = workspace_.root / "uv.lock";
    const auto before = base::read_file_if_present(file);
    const auto lock = options.write_lock() ? read_uv_lock(file) : std::nullopt;
    if (!lock) {
        return false;
    }
    const auto packages =
        lock->reach(workspace_.choose(options.parts), workspace_.root_groups(options.parts), target.markers());
    if (const std::string why = why_unusable(packages, target.platform().os, true);
        !why.empty() && request_.retarget != true) {
        before ? base::write_through(file, *before) : void(base::remove_file(file));
        context_.reporter().note(
            fmt::format("uv.lock is not written, as uv's {}; with `--retarget` or RWHEEL_RETARGET=1 it is", why));
        return false;
    }
    note_folders(*lock);
    request_.upgrade = {};
    follow_lock(*lock, options, target);
    return true;
}

void ProjectRequest::choose_for_card() {
    if (request_.retarget == true) {
        leave_out_other_vendors();
    }
    if (request_.gpu.empty() && hardware_.runtime != gpu::Runtime::Cpu) {
        request_.gpu = gpu::GpuSpec().to_string();
    }
}

std::vector<base::Path> ProjectRequest::local_files() const {
    std::set<base::Path> folders = folders_;
    std::vector<base::Path> files;
    for (const auto* lines : {&request_.wanted.requirements, &request_.wanted.constraints, &request_.overrides}) {
        for (const spec::UserRequirement& line : *lines) {
            const auto path = line.source && !line.locked_index ? base::file_url_path(line.source->url) : std::nullopt;
            if (const auto folder = folder_of(line.source)) {
                folders.insert(*folder);
            } else if (path && line.source->kind == spec::DirectUrl::Kind::Archive) {
                files.push_back(*path);
            }
            // A folder that is not installed itself shows only here.
            if (const base::Path origin = base::to_path(line.origin.file);
                origin.filename() == "pyproject.toml" && base::is_file(origin)) {
                folders.insert(origin.parent_path());
            }
        }
    }
    for (const base::Path& folder : folders) {
        if (std::ranges::count(workspace_.projects, folder, &Project::folder) == 0) {
            std::ranges::move(metadata_files(folder, pyproject_in(folder).value_or(spec::PyProject())),
                              std::back_inserter(files));
        }
    }
    return files;
}

std::string ProjectRequest::why_unusable(const std::vector<const Locked*>& packages, spec::Os system,
                                         bool is_open) const {
    const auto torch = std::ranges::find(packages, env::torch_name(), [](const Locked* it) { return it->files.name; });
    if (torch == packages.end() || !(*torch)->files.version) {
        return "";
    }
    const spec::Version& version = *(*torch)->files.version;
    const gpu::Toolkit toolkit = context_.catalogue().toolkit_of(version, system);
    const auto named = gpu::Toolkit::parse(request_.gpu);
    if (named && (is_open || request_.retarget == true) && *named != toolkit) {
        return fmt::format("torch {} is not the build that `--gpu {}` names", version, request_.gpu);
    }
    const auto rejection = gpu::check_toolkit(context_.catalogue(), toolkit, hardware_, system, version);
    return rejection ? fmt::format("torch {} {}, so it cannot use {}", version, gpu::describe(*rejection), hardware_)
                     : "";
}

std::string ProjectRequest::extra_for_card(const spec::UvLock& lock, const spec::Target& target) const {
    const auto is_torch = [](const Locked* it) { return it->files.name == env::torch_name(); };
    for (const spec::ProjectChoice& choice : workspace_.choose({})) {
        for (const auto& [extra, edges] : lock.project(choice.name)->extras) {
            const auto packages = lock.reach({{choice.name, {extra}}}, {}, target.markers());
            if (std::ranges::any_of(packages, is_torch) && why_unusable(packages, target.platform().os).empty()) {
                return fmt::format("the project's own `--extra {}` has a torch for {}", extra, hardware_);
            }
        }
    }
    return "";
}

void ProjectRequest::add_locked(const Locked& package, const SyncOptions& options, const spec::Target& target) {
    const Project* project = workspace_.project(package.files.name);
    if (package.is_virtual ||
        (!options.parts.installs_project && project != nullptr && project->folder == workspace_.current)) {
        return;
    }
    const spec::Pylock one{.packages = {package.files}};
    spec::UserRequirement line = one.select(target, backend::amd::allowing_rocm(request_.wanted.formats), {}).front();
    line.origin = {base::to_text(workspace_.root / "uv.lock")};
    request_.wanted.requirements.push_back(std::move(line));
}

void ProjectRequest::follow_lock(const spec::UvLock& lock, const SyncOptions& options, const spec::Target& target) {
    // It throws if the lock is for another Python or platform.
    static_cast<void>(spec::Pylock{lock.requires_python, lock.environments}.select(target, {}, {}));
    request_.overrides.clear();
    request_.scoped_overrides = {};
    request_.unsupported.clear();
    request_.wanted.constraints.clear();
    const auto packages =
        lock.reach(workspace_.choose(options.parts), workspace_.root_groups(options.parts), target.markers());
    const std::string why = why_unusable(packages, target.platform().os);
    if (why.empty()) {
        std::ranges::for_each(packages, [&](const Locked* it) { add_locked(*it, options, target); });
        // The lock's files are the decision.
        request_.gpu.clear();
        request_.retarget.reset();
        return;
    }
    const std::string extra = extra_for_card(lock, target);
    if (request_.retarget != true) {
        throw base::not_found(
            fmt::format("in uv.lock, {}", why),
            fmt::format(
                "add `--retarget` to replace torch and keep every other locked version{}{}\n"
                "`--gpu default` installs the lock as it is; under a launcher, set RWHEEL_RETARGET=1 or RWHEEL_GPU",
                extra.empty() ? "" : "\n", extra));
    }
    if (!extra.empty()) {
        context_.reporter().note(extra);
    }
    retarget(lock, options, target, why);
}

void ProjectRequest::retarget(const spec::UvLock& lock, const SyncOptions& options, const spec::Target& target,
                              const std::string& why) {
    const gpu::Catalogue& catalogue = context_.catalogue();
    const auto foreign = [&](const Locked& it) { return other_vendors(it.files.name, is_pure(it)); };
    const auto is_refitted = [&](const Locked& it) {
        const spec::PackageName& name = it.files.name;
        return backend::follows_torch(catalogue, name) || catalogue.is_paired(name) ||
               (backend::is_torch_extension(catalogue, name) && !is_pure(it)) ||
               (it.files.version && (backend::fit_in_label(catalogue, name, *it.files.version) ||
                                     (catalogue.is_companion(name) && gpu::Toolkit::of(*it.files.version))));
    };
    const auto choices = workspace_.choose(options.parts);
    const auto groups = workspace_.root_groups(options.parts);
    const auto kept = lock.reach(choices, groups, target.markers(),
                                 [&](const Locked& it) { return is_refitted(it) || foreign(it) != nullptr; });
    for (const Locked* package : lock.reach(choices, groups, target.markers())) {
        const spec::PackageName& name = package->files.name;
        const auto depart = [&](std::string reason) {
            departures_.push_back({name, version_text(*package), "", std::move(reason)});
        };
        const auto ask = [&](const spec::PackageName& wanted, spec::SpecifierSet specifier = {}) {
            request_.wanted.requirements.push_back({.name = wanted,
                                                    .specifier = std::move(specifier),
                                                    .origin = {base::to_text(workspace_.root / "uv.lock")}});
        };
        if (package->files.version && !catalogue.is_exclusive(name)) {
            request_.preferences.emplace(name, *package->files.version);
        }
        if (!base::has(kept, package)) {
            depart("only what is replaced or left out needed it");
        } else if (const gpu::VendorPackage* entry = foreign(*package)) {
            depart(reason_of(*entry));
            if (entry->instead && package->files.version) {
                ask(*entry->instead);
                request_.preferences.emplace(*entry->instead, *package->files.version);
            }
        } else if (name == env::torch_name()) {
            depart(why);
            ask(name, spec::SpecifierSet::pin(package->files.version->without_local()));
        } else if (is_refitted(*package)) {
            depart("it must fit torch");
            request_.preferences.erase(name);
            if (!catalogue.is_exclusive(name) || catalogue.is_built_with_torch(name)) {
                ask(name);
            }
        } else {
            add_locked(*package, options, target);
        }
    }
    request_.gpu = request_.gpu.empty() ? gpu::GpuSpec().to_string() : request_.gpu;
}

void ProjectRequest::leave_out_other_vendors() {
    std::vector<spec::UserRequirement>& lines = request_.wanted.requirements;
    for (spec::UserRequirement& line : std::exchange(lines, {})) {
        // Whether it is pure is not known yet, so it gets the benefit of the doubt.
        const gpu::VendorPackage* entry =
            hardware_.runtime == gpu::Runtime::Cpu ? nullptr : other_vendors(*line.name, true);
        if (entry == nullptr) {
            lines.push_back(std::move(line));
            continue;
        }
        departures_.push_back(
            {*line.name, line.specifier.empty() ? "*" : line.specifier.to_string(), "", reason_of(*entry)});
        if (entry->instead) {
            lines.push_back({.name = entry->instead, .origin = line.origin});
        }
    }
}

const gpu::VendorPackage* ProjectRequest::other_vendors(const spec::PackageName& name, bool is_pure) const {
    const auto runtime = gpu::Toolkit::parse(request_.gpu).value_or(gpu::Toolkit{hardware_.runtime}).runtime;
    const auto& entries = context_.catalogue().vendor_packages;
    const auto found = std::ranges::find_if(entries, [&](const gpu::VendorPackage& entry) {
        return entry.runtime != runtime && gpu::matches_any(entry.names, name.to_string()) &&
               !(entry.unless_pure && is_pure);
    });
    return found == entries.end() ? nullptr : &*found;
}

bool ProjectRequest::loosen(const resolver::NoSolution& failure) {
    const gpu::Catalogue& catalogue = context_.catalogue();
    auto& lines = request_.wanted.requirements;
    const auto is_involved = [&](const spec::UserRequirement& it) {
        return failure.packages().contains(*it.name) && !catalogue.is_exclusive(*it.name);
    };
    if (pylock_) {
        return may_leave_pylock_ && pylock_->loosen(request_, failure, catalogue);
    }
    if (departures_.empty()) {
        return false;
    }
    const auto locked = std::ranges::find_if(
        lines, [&](const spec::UserRequirement& it) { return is_involved(it) && it.locked_index; });
    if (locked != lines.end()) {
        departures_.push_back({*locked->name, locked->specifier.pinned_version().value_or(spec::Version()).to_string(),
                               "", "the new torch needs another version"});
        *locked = {.name = locked->name, .origin = locked->origin};
        return true;
    }
    for (Departure& departure : departures_) {
        const auto is_it = [&](const spec::UserRequirement& it) {
            return it.name == departure.name && is_involved(it);
        };
        if (std::erase_if(lines, is_it) > 0) {
            departure.reason = fmt::format("no build of it fits the new torch and {}", hardware_);
            return true;
        }
    }
    return false;
}

} // namespace rwheel::ops
