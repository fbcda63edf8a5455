// The files of a .dist-info folder that we parse ourselves: METADATA, WHEEL and entry_points.txt.
#include "spec/metadata.h"

#include "fuzz.h"
#include "spec/entry_point.h"

using namespace rwheel;
using spec::CoreMetadata;

namespace {

void check_metadata(std::string_view input) {
    const auto metadata = CoreMetadata::parse(input);
    if (!metadata) {
        static_cast<void>(CoreMetadata::parse_installed(input));
        return;
    }
    const auto again = CoreMetadata::parse(metadata->headers.to_string());
    require(again && again->name == metadata->name && again->version == metadata->version &&
                again->requirements == metadata->requirements && again->extras == metadata->extras &&
                again->requires_python == metadata->requires_python &&
                again->import_names() == metadata->import_names() &&
                again->has_static_dependencies() == metadata->has_static_dependencies(),
            "the fields, as the cache keeps them, mean the same");
}

void check_scripts(std::string_view input) {
    const auto has_none = [](const std::string& text, std::string_view characters) {
        return text.find_first_of(characters) == std::string::npos;
    };
    const auto scripts = spec::EntryPoint::parse_scripts(input);
    for (const spec::EntryPoint& script : scripts ? *scripts : std::vector<spec::EntryPoint>()) {
        require(has_none(script.name, "/\\") && script.name != "..", "a script stays in its folder");
        require(has_none(script.module + script.attribute, " \t\r\n\f;()'\"#\\"), "a script's target is only names");
    }
}

} // namespace

void check_input(std::string_view input) {
    check_metadata(input);
    check_scripts(input);
}
