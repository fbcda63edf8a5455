#pragma once

#include "spec/per_package.h"

namespace rwheel::spec {

/// Which kinds of file each package may come from: the sum of `--no-binary` and `--only-binary`, in their order.
class FormatControl {
public:
    void no_binary(std::string_view list) { formats_.choose(Format::SourceOnly, list); }
    void only_binary(std::string_view list) { formats_.choose(Format::WheelOnly, list); }
    /// Lifts `--only-binary` for one package.
    void allow_source(const PackageName& name) {
        if (!allows_source(name)) {
            formats_.set(name, Format::Any);
        }
    }
    void merge(const FormatControl& later) { formats_.merge(later.formats_); }

    [[nodiscard]] bool allows_wheel(const PackageName& name) const { return formats_.of(name) != Format::SourceOnly; }
    [[nodiscard]] bool allows_source(const PackageName& name) const { return formats_.of(name) != Format::WheelOnly; }

private:
    enum class Format { Any, SourceOnly, WheelOnly };
    PerPackage<Format> formats_;
};

} // namespace rwheel::spec
