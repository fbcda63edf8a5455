#include "index/pages/page_builder.h"

#include "base/text/characters.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "index/http/url.h"
#include "index/limits.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::index {
namespace {

bool is_safe_distribution_name(std::string_view name) {
    const auto is_unsafe = [](char c) { return base::is_control(c) || c == '/' || c == '\\' || c == ':'; };
    return spec::is_distribution_name(name) && std::ranges::none_of(name, is_unsafe);
}

} // namespace

PageBuilder::PageBuilder(Address address, const Mirrors& mirrors)
    : base_(std::move(address)), mirrors_(mirrors), is_local_(!is_http_url(base_.requested)) {}

void PageBuilder::set_base(std::string_view link) {
    if (const auto url = mirrors_.follow(base_, link)) {
        base_ = mirrors_.address_of(*url);
    }
}

void PageBuilder::check_api_version(std::string_view version) {
    if (!version.empty() && version != "1" && !version.starts_with("1.")) {
        throw base::bad_input(
            fmt::format("it has version {} of the index format, which is not supported", base::printable(version)),
            "upgrade rwheel");
    }
}

void PageBuilder::set_status(std::string_view status, std::string_view reason) {
    if (status.empty() || status == "active") {
        return;
    }
    page_.notice = base::printable(reason.empty() ? std::string(status) : fmt::format("{}: {}", status, reason));
    if (status == "quarantined") {
        page_.status = PageStatus::Quarantined;
    }
}

File* PageBuilder::add_file(std::string_view link, std::string_view filename) {
    auto file = File::at(base::trim(link));
    if (!filename.empty()) {
        file.filename = filename;
    }
    auto url = is_safe_distribution_name(file.filename) ? mirrors_.follow(base_, file.url) : std::nullopt;
    // A server must not make us read files of this machine.
    if (!url || !(is_http_url(*url) || (is_local_ && url->starts_with("file:"))) ||
        std::ranges::any_of(*url, base::is_control)) {
        return nullptr;
    }
    if (page_.files.size() == max_files_per_page) {
        throw base::bad_input(fmt::format("it lists more than the limit of {} files", max_files_per_page),
                              "check the index's URL");
    }
    file.url = std::move(*url);
    return &page_.files.emplace_back(std::move(file));
}

Page PageBuilder::finish() && {
    if (page_.status == PageStatus::Quarantined) {
        page_.files.clear();
    }
    for (auto& file : page_.files) {
        if (file.yanked) {
            file.yanked = base::printable(*file.yanked);
        }
    }
    return std::move(page_);
}

} // namespace rwheel::index
