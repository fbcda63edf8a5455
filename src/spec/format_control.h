#pragma once

#include "spec/name.h"

#include <map>
#include <string_view>

namespace rwheel::spec {

/// Which kinds of file each package may come from: the sum of `--no-binary` and `--only-binary`, in their order.
class FormatControl {
public:
    /// Each takes `:all:`, `:none:` or names, with commas between. Throws on a bad name.
    void no_binary(std::string_view list);
    void only_binary(std::string_view list);
    /// Lifts `--only-binary` for one package.
    void allow_source(const PackageName& name);
    /// Puts the choices of `later` over these.
    void merge(const FormatControl& later);

    [[nodiscard]] bool allows_wheel(const PackageName& name) const;
    [[nodiscard]] bool allows_source(const PackageName& name) const;

private:
    enum class Format { Any, SourceOnly, WheelOnly };
    void restrict_to(Format format, std::string_view list);
    [[nodiscard]] Format format_of(const PackageName& name) const;

    Format default_ = Format::Any;
    std::map<PackageName, Format> by_name_;
};

} // namespace rwheel::spec
