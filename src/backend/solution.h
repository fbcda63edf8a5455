#pragma once

#include "backend/extensions/extension_record.h"
#include "env/packages/installed.h"
#include "env/state.h"
#include "env/verify/check_plan.h"
#include "gpu/vendor_index.h"
#include "index/client.h"
#include "resolver/resolve.h"

#include <map>
#include <set>
#include <vector>

namespace rwheel::backend {

using env::torch_name;

/// What a request is solved against, besides the indexes.
struct EnvironmentState {
    const spec::Target& target;
    const env::Installed& installed;
    const env::State& state;
    /// If not, the solution is for a lock: it names every package, and only follows the installed torch and the holds.
    bool is_to_change = true;
    resolver::Demands earlier_requests;
    /// Those that installed packages have in force.
    std::map<spec::PackageName, std::vector<spec::PackageName>> extras;
    /// What a repair is trying.
    resolver::Demands requirements;
    resolver::Demands constraints;
    /// Versions to try first, such as those of an earlier lock.
    std::map<spec::PackageName, spec::Version> preferences;
};

/// The catalogue's, and those that the environment has learned.
std::vector<resolver::Bound> known_bounds(const catalogue::Catalogue& catalogue, const env::State& state);

/// A name that another variant satisfies, and that is installed as metadata alone.
struct Placeholder {
    spec::PackageName name;
    spec::Version version;
    spec::PackageName variant;
};

/// A vendor's index that ranks above the one chosen.
struct PassedBackend {
    std::string name;
    /// The resolver's proof, which has several lines.
    std::string reason;
};

/// One torch, told apart from all others of its version, so that a build can get the very same.
struct TorchBuild {
    spec::Version version;
    /// With neither, it is from the user's indexes.
    std::optional<spec::DirectUrl> source;
    std::optional<gpu::VendorIndex> index;
    std::vector<std::string> targets;

    /// Equal for equal builds.
    [[nodiscard]] std::string to_string() const;
};

struct Message {
    std::string text;
    bool is_warning = false;
};

struct Solution {
    /// It has no placeholders. A package with an artifact is to be installed, even over the same version.
    resolver::Resolution resolution;
    /// The next value of `State::backend`.
    base::Json backend;
    /// The torch that the environment will have, if any.
    std::optional<TorchBuild> torch;
    /// Its targets are those that it is meant for, if they are known.
    catalogue::Situation situation;
    /// What extensions that need no torch are for, if there is one to install.
    std::optional<catalogue::Situation> gpu_situation;
    /// Those of the wheels to install that are extensions.
    std::map<spec::PackageName, ExtensionRecord> extensions;
    bool backend_changed = false;
    /// Best first.
    std::vector<PassedBackend> passed_backends;
    /// All that the request needs, whether or not they are installed already.
    std::vector<Placeholder> placeholders;
    /// What only the previous torch needed, and the variants that have given way to another.
    std::set<spec::PackageName> remove;
    /// Wheels in the cache that take the place of these packages' source archives, which need no build.
    std::map<spec::PackageName, base::Path> repacked;
    /// See `BuildOptions::cards`.
    std::map<spec::PackageName, std::vector<std::string>> cards_to_build_for;
    /// Of the files to install, once `measure` has been called.
    std::map<spec::PackageName, index::FileSize> sizes;
    /// Each choice that the user should know of.
    std::vector<Message> messages;

    /// Null if it stays as it is, or is not needed.
    [[nodiscard]] const resolver::ResolvedPackage* new_torch() const;
    /// Asks the server about compiled wheels, and about the files of torch's index, which are the large ones.
    void measure(index::Client& client, bool may_ask);
    /// "1.3 GiB", or "at least 1.3 GiB"; empty if nothing is known to need a download.
    [[nodiscard]] std::string download_size() const;
};

} // namespace rwheel::backend
