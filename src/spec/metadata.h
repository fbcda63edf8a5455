#pragma once

#include "base/shared_list.h"
#include "base/text/json.h"
#include "spec/requirement.h"
#include "spec/version.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// The fields of a file in email format: METADATA, PKG-INFO or WHEEL. Field names ignore letter case.
/// Copies share the text, and the values last as long as any of them.
class Headers {
public:
    /// Reads up to the first blank line, so `text` may be cut anywhere after it.
    static Headers parse(std::string_view text);
    /// Whether `text`, the start of a file, already holds all the fields.
    static bool is_complete(std::string_view text);
    /// All before the first blank line. The description that follows it is most of a file.
    static std::string without_body(std::string_view text);

    /// Empty if there is no such field.
    [[nodiscard]] std::string_view first(std::string_view name) const;
    [[nodiscard]] std::vector<std::string_view> all(std::string_view name) const;
    /// Core metadata in its JSON form (PEP 566).
    [[nodiscard]] base::Json to_json() const;
    /// In a form that `parse` reads back.
    [[nodiscard]] std::string to_string() const;

private:
    struct Field {
        std::string_view name;
        std::string_view value;
    };

    std::shared_ptr<const std::string> text_;
    base::SharedList<Field> fields_;
};

/// A distribution's METADATA or PKG-INFO, without the description. Cheap to copy.
struct CoreMetadata {
    PackageName name;
    Version version;
    base::SharedList<Requirement> requirements;
    SpecifierSet requires_python;
    base::SharedList<PackageName> extras;
    /// Every field as written, for `Summary`, `License`, `Home-page` and the name's own spelling.
    Headers headers;

    /// Fails on a missing or bad name or version, a bad requirement, or a newer major version of the format.
    static base::Result<CoreMetadata> parse(std::string_view text);
    /// For what is already installed, which must stay listable and removable: leaves out bad requirements.
    static base::Result<CoreMetadata> parse_installed(std::string_view text);
    /// Only `name`, `version` and `headers`, which takes half the time.
    static base::Result<CoreMetadata> parse_identity(std::string_view text);

    /// The modules of `Import-Name`, without those marked private; nothing if the field is absent (PEP 794).
    [[nodiscard]] std::optional<std::vector<std::string>> import_names() const;
    /// Whether a wheel built from the sdist with this PKG-INFO must have the same dependencies (PEP 643).
    [[nodiscard]] bool has_static_dependencies() const;
};

} // namespace rwheel::spec
