#include "wheel/record.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "wheel/limits.h"

#include <algorithm>

namespace rwheel::wheel {
namespace {

bool ends_field(char c) {
    return c == ',' || c == '\r' || c == '\n';
}

/// Takes one CSV field off the front of `text`, up to its separator. Nothing if its quote is never closed.
std::optional<std::string> take_field(std::string_view& text) {
    std::string field;
    // Each turn takes one quoted run; a doubled quote reads as two runs that touch.
    for (bool first = true; text.starts_with('"'); first = false) {
        const auto close = text.find('"', 1);
        if (close == std::string_view::npos) {
            return std::nullopt;
        }
        field += first ? text.substr(1, close - 1) : text.substr(0, close);
        text.remove_prefix(close + 1);
    }
    const auto length = static_cast<std::size_t>(std::ranges::find_if(text, ends_field) - text.begin());
    field += text.substr(0, length);
    text.remove_prefix(length);
    return field;
}

void append_field(std::string& out, std::string_view field) {
    // Four searches by memchr are quicker than one look at each character.
    const auto is_in_field = [&](char c) { return field.find(c) != std::string_view::npos; };
    if (std::ranges::none_of(std::string_view("\",\r\n"), is_in_field)) {
        out += field;
    } else {
        out += fmt::format("\"{}\"", base::replace_all(field, "\"", "\"\""));
    }
}

} // namespace

std::string record_hash(const base::Digest& sha256) {
    return "sha256=" + sha256.base64url();
}

bool has_recorded_hash(const base::Path& file, std::string_view hash) {
    const auto claim = base::split_once(hash, '=');
    if (!claim || (claim->first != "sha256" && claim->first != "sha384" && claim->first != "sha512")) {
        return false;
    }
    const base::Digest digest = base::hash_file(file, claim->first);
    return claim->second.starts_with(digest.base64url()) || claim->second == digest.hex();
}

RecordEntry RecordEntry::of(std::string path, std::string_view content) {
    return {std::move(path), record_hash(base::sha256(content)), content.size()};
}

base::Result<std::vector<RecordEntry>> parse_record(std::string_view text) {
    std::vector<RecordEntry> entries;
    constexpr std::size_t usual_row = 64;
    entries.reserve(std::min<std::size_t>(text.size() / usual_row, std::ranges::count(text, '\n')) + 1);
    while (!text.empty()) {
        RecordEntry entry;
        bool more_fields = true;
        for (int column = 0; more_fields; ++column) {
            auto field = take_field(text);
            if (!field) {
                return base::bad_input(fmt::format("row {} of RECORD has a quote with no end", entries.size() + 1));
            }
            if (column == 0) {
                entry.path = std::move(*field);
            } else if (column == 1) {
                entry.hash = std::move(*field);
            } else if (column == 2) {
                entry.size = base::parse_unsigned(*field);
            }
            more_fields = text.starts_with(',');
            text.remove_prefix(text.empty() ? 0 : 1);
        }
        if (!entry.path.empty()) {
            if (entries.size() == max_record_rows) {
                return base::bad_input(fmt::format("RECORD has more than the limit of {} rows", max_record_rows));
            }
            entries.push_back(std::move(entry));
        }
    }
    return entries;
}

void append_record_row(std::string& text, std::string_view path, std::string_view hash,
                       std::optional<std::uint64_t> size) {
    append_field(text, path);
    text += ',';
    append_field(text, hash);
    text += ',';
    if (size) {
        text += std::to_string(*size);
    }
    text += '\n';
}

std::string format_record(const std::vector<RecordEntry>& entries) {
    std::string text;
    for (const auto& entry : entries) {
        append_record_row(text, entry.path, entry.hash, entry.size);
    }
    return text;
}

} // namespace rwheel::wheel
