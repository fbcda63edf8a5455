#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rwheel::base {

/// How the layers tell the user what is happening; cli/ decides what is shown. This base class shows nothing.
/// Calls may come from any thread.
class Reporter {
public:
    virtual ~Reporter() = default;

    /// A finished step: "Resolved 12 packages in 31ms".
    virtual void step(std::string_view /*text*/) {}
    /// What is going on now, shown on a terminal until the next step: "Checking imports".
    virtual void activity(std::string_view /*text*/) {}
    /// A choice that the user should know about.
    virtual void note(std::string_view /*text*/) {}
    virtual void warning(std::string_view /*text*/) {}
    /// Shown with --verbose.
    virtual void detail(std::string_view /*text*/) {}

    /// `name` tells downloads apart; `done` counts bytes kept from an earlier run too.
    virtual void download_advanced(std::string_view /*name*/, std::uint64_t /*done*/,
                                   std::optional<std::uint64_t> /*total*/) {}
    virtual void download_ended(std::string_view /*name*/) {}
};

} // namespace rwheel::base
