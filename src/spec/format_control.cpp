#include "spec/format_control.h"

#include "base/text/text.h"

namespace rwheel::spec {

void FormatControl::no_binary(std::string_view list) {
    restrict_to(Format::SourceOnly, list);
}

void FormatControl::only_binary(std::string_view list) {
    restrict_to(Format::WheelOnly, list);
}

void FormatControl::allow_source(const PackageName& name) {
    if (!allows_source(name)) {
        by_name_.insert_or_assign(name, Format::Any);
    }
}

void FormatControl::restrict_to(Format format, std::string_view list) {
    for (const std::string_view part : base::split(list, ',')) {
        const std::string_view item = base::trim(part);
        if (item == ":all:") {
            default_ = format;
            by_name_.clear();
        } else if (item == ":none:") {
            default_ = default_ == format ? Format::Any : default_;
            std::erase_if(by_name_, [&](const auto& entry) { return entry.second == format; });
        } else if (!item.empty()) {
            by_name_.insert_or_assign(*PackageName::parse(item), format);
        }
    }
}

void FormatControl::merge(const FormatControl& later) {
    if (later.default_ != Format::Any) {
        *this = later;
        return;
    }
    for (const auto& [name, format] : later.by_name_) {
        by_name_.insert_or_assign(name, format);
    }
}

FormatControl::Format FormatControl::format_of(const PackageName& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? default_ : found->second;
}

bool FormatControl::allows_wheel(const PackageName& name) const {
    return format_of(name) != Format::SourceOnly;
}

bool FormatControl::allows_source(const PackageName& name) const {
    return format_of(name) != Format::WheelOnly;
}

} // namespace rwheel::spec
