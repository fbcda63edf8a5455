#pragma once

#include "env/transaction/checkouts.h"
#include "ops/build/build.h"
#include "resolver/artifact.h"
#include "wheel/store.h"

#include <optional>
#include <string>

namespace rwheel::ops {

/// One source archive, folder or git commit on its way to a wheel. Each step is taken once, and only if it is needed.
///
/// What comes of an archive or a commit is kept in the cache, as `builds-v1/KEY/NAME.fields` and
/// `builds-v1/KEY/NAME.whl`, each of which appears by rename; the first is its metadata as one text (see
/// wheel/packed.h). KEY is a hash of the source, the interpreter's tag, the settings, the variables that steer a build
/// and, if the build could see one, the build of torch and its targets. Folders can change unnoticed, so nothing of
/// theirs is kept.
class Source {
public:
    Source(const BuildSetting& setting, resolver::Artifact artifact);

    /// With its commit or hash filled in.
    [[nodiscard]] const resolver::Artifact& artifact() const noexcept { return artifact_; }
    const spec::CoreMetadata& metadata();
    /// These two last at least as long as this does.
    const base::Path& wheel();
    wheel::StoredWheel unpacked_wheel();
    /// Where an editable from git must be checked out, and at which commit; nothing for any other source.
    std::optional<env::Checkout> checkout();
    /// Checks it out in `home`, and builds it there.
    void build_in(const base::Path& home);
    spec::BuildSystem build_system();
    /// Drops what was built or found for a torch or a recipe that the setting no longer has.
    void follow_setting(const std::optional<spec::PackageName>& name);
    /// Whether its wheel was built with the setting's torch. The wheel must have been asked for.
    [[nodiscard]] bool uses_torch() const noexcept { return uses_torch_; }

private:
    void identify();
    [[nodiscard]] std::string title() const;
    [[nodiscard]] bool is_editable() const { return artifact_.direct && artifact_.direct->editable; }
    [[nodiscard]] std::vector<std::string> config_settings() const;
    [[nodiscard]] std::string torch_key() const;
    /// Nothing where the result may not be kept.
    [[nodiscard]] std::optional<base::Path> cache_entry(bool with_torch) const;
    [[nodiscard]] std::optional<base::Path> find_cached(std::string_view suffix);
    /// Both give nothing for what is damaged, so that it is built again.
    [[nodiscard]] std::optional<spec::CoreMetadata> cached_metadata();
    std::optional<base::Path> cached_wheel();

    const base::Path& folder();
    base::Path unpack();
    spec::PyProject pyproject();
    Build& build();
    std::optional<spec::CoreMetadata> static_metadata();
    spec::CoreMetadata built_metadata();
    /// What the source says of itself, which a build may overrule.
    std::optional<spec::CoreMetadata> likely_metadata();

    const BuildSetting& setting_;
    resolver::Artifact artifact_;
    /// The archive's hash or the commit; empty for a folder.
    std::string identity_;
    Recipe recipe_;
    /// Of the torch that `build_` and `wheel_` are for.
    std::string torch_key_;
    bool uses_torch_ = false;
    std::optional<base::TempDirectory> scratch_;
    std::optional<base::Path> folder_;
    std::optional<Build> build_;
    std::optional<spec::CoreMetadata> metadata_;
    std::optional<base::Path> wheel_;
    /// Whether `wheel_` lies in the cache. If not, nothing could find its files there again, so they are only staged.
    bool is_kept_ = false;
    std::optional<wheel::StagedWheel> staged_;
};

/// See `SourceBuilder::as_installed`.
spec::DirectUrl as_installed(const spec::DirectUrl& source, const spec::PackageName& name, const BuildSetting& setting);

} // namespace rwheel::ops
