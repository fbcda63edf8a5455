#pragma once

#include "base/fs/path.h"

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rwheel::env {

/// "torch" for "torch.nn".
std::string top_level_of(std::string_view module);

/// Which statements of a source count.
enum class ImportDepth {
    /// Those that run as it is imported, unless something has failed.
    Likely,
    /// All outside functions and classes.
    OnLoad,
    Anywhere,
};

/// Whether `test` holds for a line at that depth, less its indent. It may take further lines from the rest.
bool any_line(std::string_view source, ImportDepth depth,
              const std::function<bool(std::string_view, std::string_view&)>& test);
/// What Python `source` names in its import statements, and beyond the likely ones in calls such as `find_spec`.
/// `from a import b` gives `a` and `a.b`, though that may be no module. `package` is what a relative import starts
/// from.
std::vector<std::string> imports_in(std::string_view source, std::string_view package,
                                    ImportDepth depth = ImportDepth::Likely);

/// What importing will probably load, told from the sources and without running them. It serves only to plan work,
/// so a wrong guess costs nothing but time.
class ImportForecast {
public:
    /// With `within`, only the sources of those top-level modules are read.
    explicit ImportForecast(base::Path site, std::optional<std::set<std::string>> within = {})
        : site_(std::move(site)), within_(std::move(within)) {}

    void follow(const std::vector<std::string>& modules);

    /// From the site folder, in the order in which they would load.
    [[nodiscard]] const std::vector<std::string>& sources() const { return sources_; }
    /// The modules that it has come to since the last call, and whose top-level one the folder lacks.
    [[nodiscard]] std::vector<std::string> take_absent() { return std::exchange(absent_, {}); }
    /// The top-level modules that those of `modules` lead to, with their own.
    [[nodiscard]] std::set<std::string> reach_of(const std::vector<std::string>& modules) const;

private:
    [[nodiscard]] bool has(const std::string& folder, const std::string& name);
    /// Returns what it imports.
    std::vector<std::string> read(const std::string& module);

    base::Path site_;
    std::optional<std::set<std::string>> within_;
    std::set<std::string> seen_;
    std::map<std::string, std::set<std::string>> listings_;
    std::map<std::string, std::set<std::string>> leads_to_;
    std::vector<std::string> sources_;
    std::vector<std::string> absent_;
};

} // namespace rwheel::env
