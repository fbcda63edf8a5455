#include "ops/build/source_builder.h"

#include "base/text/format.h"
#include "ops/build/build_request.h"
#include "ops/build/source.h"
#include "spec/filename.h"

#include "backend/decide/installed_torch.h"
#include "ops/inputs/project_sources.h"
#include <map>

namespace rwheel::ops {
namespace {

/// Throws if the build made something else than the source's metadata promised.
const base::Path& declared_wheel(Source& source) {
    const spec::CoreMetadata& expected = source.metadata();
    const base::Path& file = source.wheel();
    const auto built = *spec::WheelFilename::parse(base::to_text(file.filename()));
    if (built.name != expected.name || built.version.base_version() != expected.version.base_version()) {
        throw base::bad_input(fmt::format("{} declares {} {}, but its build made {}", source.artifact().url(),
                                          expected.name, expected.version, built),
                              "report it to the package's authors, or choose another version");
    }
    return file;
}

} // namespace

struct SourceBuilder::State {
    BuildSetting setting;
    std::map<std::string, Source> sources;

    bool has_solved_torch = false;

    Source& source_of(const resolver::Artifact& artifact) {
        if (sources.empty()) {
            const env::Environment environment = env::Environment::of(setting.interpreter);
            const env::Installed installed = env::Installed::scan(environment);
            const env::State state = env::State::load(environment);
            setting.installed_torch = backend::InstalledTorch::read(setting.context.catalogue(),
                                                                    {setting.interpreter.target, installed, state})
                                          .build();
            setting.torch = has_solved_torch ? setting.torch : setting.installed_torch;
        }
        const spec::DirectUrl direct = artifact.direct.value_or(spec::DirectUrl{.url = artifact.url()});
        const std::string key =
            fmt::format("{}\n{}\n{}\n{}\n{}\n{}", direct.url, direct.revision, direct.subdirectory, direct.editable,
                        base::join(artifact.config_settings, "\n"), base::join(artifact.allowed_hashes, "\n"));
        return sources.try_emplace(key, setting, artifact).first->second;
    }
};

SourceBuilder::SourceBuilder(const Context& context, const env::Interpreter& interpreter, const Request& request)
    : state_(std::make_unique<State>(State{{context, interpreter, request}})) {}

SourceBuilder::~SourceBuilder() = default;

spec::CoreMetadata SourceBuilder::metadata(resolver::Artifact& source) {
    Source& found = state_->source_of(source);
    source.direct = found.artifact().direct;
    spec::CoreMetadata metadata = found.metadata();
    const Request& request = state_->setting.request;
    if (request.follows_uv_sources && !request.no_dependencies && source.direct &&
        source.direct->kind == spec::DirectUrl::Kind::Git) {
        follow_git_sources(state_->setting.context, *source.direct,
                           request.target_from(state_->setting.interpreter.target).markers(), metadata);
    }
    return metadata;
}

void SourceBuilder::use_torch(const std::optional<backend::TorchBuild>& torch) {
    const auto text_of = [](const std::optional<backend::TorchBuild>& build) {
        return build ? build->to_string() : "";
    };
    if (text_of(torch) != text_of(state_->setting.torch)) {
        for (auto& [key, source] : state_->sources) {
            source.forget_torch();
        }
    }
    state_->setting.torch = torch;
    state_->has_solved_torch = true;
}

base::Path SourceBuilder::wheel_file(resolver::Artifact source) {
    if (source.direct) {
        source.direct->editable = false;
    }
    return declared_wheel(state_->source_of(source));
}

wheel::StoredWheel SourceBuilder::wheel(const resolver::Artifact& source, env::Transaction& transaction) {
    Source& found = state_->source_of(source);
    if (const auto checkout = found.checkout()) {
        transaction.move_checkout(*checkout, [&] { found.build_in(checkout->folder); });
    }
    declared_wheel(found);
    return found.unpacked_wheel();
}

spec::DirectUrl SourceBuilder::as_installed(const spec::DirectUrl& source, const spec::PackageName& name) const {
    return ops::as_installed(source, name, state_->setting);
}

Request SourceBuilder::build_needs(const resolver::Artifact& source) {
    const BuildSetting& setting = state_->setting;
    return build_request(setting.request, setting.torch, state_->source_of(source).build_system().requirements, {});
}

} // namespace rwheel::ops
