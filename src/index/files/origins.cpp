#include "index/files/origins.h"

#include "base/os/system.h"

namespace rwheel::index {

HttpRequest first_byte_request(const File& file, const std::stop_token& stop) {
    return {.url = file.url,
            .headers = {range_header(0, 1)},
            .on_head = [](const Response& response) { return response.status == 206; },
            .stop = stop};
}

std::optional<wheel::Origin> Origins::current(const File& file, const std::stop_token& stop) {
    const auto name = key(file);
    auto origin = wheel::Origin::load(cache_, name);
    if (!origin || holds_without_asking(file) ||
        (!http_.options().refresh && base::unix_time() < origin->fresh_until)) {
        return origin;
    }
    if (const std::scoped_lock guard(mutex_); confirmed_.contains(name)) {
        return origin;
    }
    if (!is_unchanged(file, *origin, stop)) {
        return std::nullopt;
    }
    const std::scoped_lock guard(mutex_);
    confirmed_.insert(name);
    return origin;
}

bool Origins::holds_without_asking(const File& file) const {
    const auto& options = http_.options();
    return options.offline || (!options.refresh && !file.hashes.empty());
}

void Origins::remember(const File& file, const wheel::Origin& origin) {
    auto name = key(file);
    origin.save(cache_, name);
    const std::scoped_lock guard(mutex_);
    confirmed_.insert(std::move(name));
}

std::string Origins::key(const File& file) const {
    return http_.mirrors().address_of(file.url).requested + '#' +
           (file.hashes.empty() ? "" : file.hashes.front().to_string());
}

bool Origins::is_unchanged(const File& file, const wheel::Origin& origin, const std::stop_token& stop) {
    if (origin.validator.empty()) {
        return false;
    }
    HttpRequest request = first_byte_request(file, stop);
    // A date says only "not newer", and a file may be replaced by an older one.
    if (is_etag(origin.validator)) {
        request.headers.push_back(unless_unchanged_header(origin.validator));
    }
    const auto response = http_.get(request);
    return response.status == 304 || (response.succeeded() && response.validator() == origin.validator &&
                                      response.file_size().value_or(origin.size) == origin.size);
}

} // namespace rwheel::index
