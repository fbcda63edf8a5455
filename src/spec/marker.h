#pragma once

#include "spec/name.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::base {
class Json;
}

namespace rwheel::spec {

/// The values of PEP 508's variables for one interpreter.
struct MarkerEnvironment {
    std::string implementation_name;
    std::string implementation_version;
    std::string os_name;
    std::string platform_machine;
    std::string platform_python_implementation;
    std::string platform_release;
    std::string platform_system;
    std::string platform_version;
    std::string python_full_version;
    std::string python_version;
    std::string sys_platform;

    /// From and to an object whose keys are the variables' names.
    static MarkerEnvironment from_json(const base::Json& json);
    [[nodiscard]] base::Json to_json() const;
    bool operator==(const MarkerEnvironment&) const = default;
};

/// What was asked of a package or lock file, for the variables that do not come from the interpreter.
struct MarkerSelection {
    /// Normalised; empty for the package itself.
    std::string extra;
    std::vector<PackageName> extras;
    std::vector<PackageName> dependency_groups;
    /// In uv.lock `extra` stands for all of these at once, and `==` asks whether one is among them.
    std::vector<std::string> extra_set;
};

struct MarkerNode;

/// A condition on the environment. A default one is always true and prints as nothing.
class Marker {
public:
    Marker() = default;
    explicit Marker(std::shared_ptr<const MarkerNode> root) : root_(std::move(root)) {}
    static base::Result<Marker> parse(std::string_view text);

    [[nodiscard]] bool empty() const noexcept { return !root_; }
    /// Never fails: as the standard advises, `~=` on text means `==`, and `<` on text is false.
    [[nodiscard]] bool evaluate(const MarkerEnvironment& environment, const MarkerSelection& selection = {}) const;
    /// Whether it holds for the package itself or for any of `extras`.
    [[nodiscard]] bool applies(const MarkerEnvironment& environment, const std::vector<PackageName>& extras) const;
    /// The extras that it compares `extra` with.
    [[nodiscard]] std::vector<PackageName> extras_named() const;
    [[nodiscard]] Marker and_also(const Marker& other) const;

    [[nodiscard]] std::string to_string() const;
    bool operator==(const Marker& other) const { return to_string() == other.to_string(); }

private:
    std::shared_ptr<const MarkerNode> root_;
};

} // namespace rwheel::spec
