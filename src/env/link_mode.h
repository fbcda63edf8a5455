#pragma once

namespace rwheel::env {

/// How files get from the store to an environment. Each mode falls back to those after it.
enum class LinkMode { Clone, HardLink, Copy };

} // namespace rwheel::env
