#include "spec/version.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/version_parts.h"

#include <limits>

namespace rwheel::spec {

Version::Version() : Version(VersionParts{.release = {"0"}}.build()) {}

base::Result<Version> Version::parse(std::string_view text) {
    if (auto plain = VersionParts::parse_plain(text)) {
        return std::move(*plain);
    }
    const auto parts = VersionParts::parse(text);
    if (!parts) {
        return base::bad_input(fmt::format("`{}` is not a valid version", text),
                               "a version looks like 2.9.1, 2.10.0rc1 or 2.9.1+cpu");
    }
    return parts->build();
}

Version Version::from_release(const std::vector<std::uint64_t>& release) {
    VersionParts parts;
    for (const std::uint64_t number : release) {
        parts.release.push_back(std::to_string(number));
    }
    return release.empty() ? Version() : parts.build();
}

std::vector<std::uint64_t> Version::release() const {
    const VersionParts parts = VersionParts::of(*this);
    std::vector<std::uint64_t> numbers;
    numbers.reserve(parts.release.size());
    for (const std::string& digits : parts.release) {
        numbers.push_back(base::parse_unsigned(digits).value_or(std::numeric_limits<std::uint64_t>::max()));
    }
    return numbers;
}

std::uint64_t Version::release_at(std::size_t index) const {
    const auto numbers = release();
    return index < numbers.size() ? numbers[index] : 0;
}

Version Version::series() const {
    return from_release({release_at(0), release_at(1)});
}

std::string_view Version::local() const {
    const std::size_t plus = text_.find('+');
    return plus == std::string::npos ? std::string_view() : std::string_view(text_).substr(plus + 1);
}

bool Version::is_prerelease() const {
    // In normal text only `a`, `b`, `rc` and `dev` have these letters; `post` has none.
    const std::size_t found = text_.find_first_of("abcd+");
    return found != std::string::npos && text_[found] != '+';
}

Version Version::without_local() const {
    return local().empty() ? *this : *parse(std::string_view(text_).substr(0, text_.find('+')));
}

Version Version::base_version() const {
    const VersionParts parts = VersionParts::of(*this);
    return VersionParts{.epoch = parts.epoch, .release = parts.release}.build();
}

} // namespace rwheel::spec
