#pragma once

#include "env/environment.h"
#include "env/packages/payload.h"
#include "spec/direct_url.h"
#include "spec/name.h"
#include "spec/version.h"
#include "wheel/stored_wheel.h"

#include <functional>
#include <optional>

namespace rwheel::env {

/// The WHEEL file of a distribution that rwheel itself makes.
inline constexpr const char* own_wheel_fields =
    "Wheel-Version: 1.0\nGenerator: rwheel\nRoot-Is-Purelib: true\nTag: py3-none-any\n";

/// How a wheel came to be installed.
struct WheelOrigin {
    /// Whether the user named it.
    bool requested = false;
    std::optional<spec::DirectUrl> direct_url;
};

/// Where each of a wheel's files belongs, with the scripts and records that an installer adds (PEP 427, 376, 610).
Payload lay_out(const wheel::StoredWheel& wheel, const WheelOrigin& origin, const Environment& environment);

/// Takes files out of what `lay_out` gave, and out of its RECORD.
void leave_out(Payload& payload, const std::function<bool(const PlacedFile&)>& is_unwanted);

/// A `.dist-info` with no files of its own, which tells every tool that `name` is installed, as `variant` serves for
/// it.
Payload lay_out_placeholder(const spec::PackageName& name, const spec::Version& version,
                            const spec::PackageName& variant, const Environment& environment);

} // namespace rwheel::env
