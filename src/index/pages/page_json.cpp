#include "base/text/format.h"
#include "index/pages/page.h"
#include "index/pages/page_builder.h"

#include <simdjson.h>

namespace rwheel::index {
namespace {

/// A member that may be missing. Indexes write null, or leave members out, where the specification has a value.
using Value = simdjson::simdjson_result<simdjson::dom::element>;

std::string_view text_of(const Value& value) {
    std::string_view text;
    return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

bool is_true(const Value& value) {
    bool flag = false;
    return value.get(flag) == simdjson::SUCCESS && flag;
}

void add_hashes(const Value& value, std::vector<spec::FileHash>& hashes) {
    simdjson::dom::object object;
    if (value.get(object) != simdjson::SUCCESS) {
        return;
    }
    for (const auto field : object) {
        if (auto hash =
                spec::FileHash::parse(fmt::format("{}={}", field.key, text_of(simdjson::dom::element(field.value))))) {
            hashes.push_back(*std::move(hash));
        }
    }
    spec::sort_strongest_first(hashes);
}

void read_file(simdjson::dom::element entry, File& file) {
    add_hashes(entry["hashes"], file.hashes);
    file.requires_python = text_of(entry["requires-python"]);
    file.upload_time = parse_timestamp(text_of(entry["upload-time"]));
    if (std::uint64_t size = 0; entry["size"].get(size) == simdjson::SUCCESS) {
        file.size = size;
    }
    if (const auto yanked = entry["yanked"]; is_true(yanked) || !text_of(yanked).empty()) {
        file.yanked = text_of(yanked);
    }
    auto metadata = entry["core-metadata"];
    if (metadata.error() != simdjson::SUCCESS) {
        metadata = entry["dist-info-metadata"];
    }
    file.has_metadata_file = is_true(metadata) || metadata.is_object();
    std::vector<spec::FileHash> hashes;
    add_hashes(metadata, hashes);
    if (!hashes.empty()) {
        file.metadata_hash = std::move(hashes.front());
    }
}

/// PEP 792 has been written down in three shapes.
void read_status(simdjson::dom::element root, PageBuilder& page) {
    const auto status = root["project-status"];
    page.set_status(text_of(status["status"]), text_of(status["reason"]));
    page.set_status(text_of(status["state"]), text_of(status["reason"]));
    page.set_status(text_of(root["meta"]["project-status"]), text_of(root["meta"]["project-status-reason"]));
}

} // namespace

Page parse_json_page(std::string_view json, const Address& address, const Mirrors& mirrors) {
    const auto malformed = [](std::string_view reason) {
        return base::network_error(fmt::format("it is not a valid index page ({})", reason),
                                   "check the index's URL, and whether it needs credentials");
    };
    simdjson::dom::parser parser;
    simdjson::dom::element root;
    if (const auto error = parser.parse(json.data(), json.size()).get(root)) {
        throw malformed(simdjson::error_message(error));
    }
    PageBuilder::check_api_version(text_of(root["meta"]["api-version"]));
    simdjson::dom::array files;
    if (root["files"].get(files) != simdjson::SUCCESS) {
        throw malformed("its JSON has no list of files");
    }

    PageBuilder page(address, mirrors);
    for (const auto entry : files) {
        const auto link = text_of(entry["url"]);
        if (auto* file = link.empty() ? nullptr : page.add_file(link, text_of(entry["filename"]))) {
            read_file(entry, *file);
        }
    }
    read_status(root, page);
    return std::move(page).finish();
}

} // namespace rwheel::index
