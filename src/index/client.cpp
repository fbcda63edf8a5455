#include "index/client.h"

#include "base/text.h"
#include "base/thread_pool.h"
#include "base/url_text.h"
#include "index/fetcher.h"
#include "index/metadata_reader.h"
#include "index/page_reader.h"

namespace rwheel::index {
namespace {

std::string page_key(const Location& location, const spec::PackageName& project) {
    return location.url() + (location.is_flat() ? " flat" : "") +
           (location.forbidden_means_absent() ? " public " : " ") + project.to_string();
}

} // namespace

struct Client::State {
    State(Options options, base::Reporter& reporter) : services(std::move(options), reporter) {}

    void count_arrival() {
        const std::scoped_lock guard(mutex);
        ++arrivals;
        arrived.notify_all();
    }

    Services services;
    PageReader page_reader{services};
    Fetcher fetcher{services};
    std::mutex mutex;
    std::condition_variable_any arrived;
    std::uint64_t arrivals = 0;
    OnceMap<Page> pages{[this] { count_arrival(); }};
    OnceMap<base::Result<spec::CoreMetadata>> metadata{[this] { count_arrival(); }};
    /// Last, so that its tasks end before what they use. Its threads mostly wait for the network.
    base::ThreadPool prefetchers{max_requests_per_host};
};

Client::Client(Options options, base::Reporter& reporter)
    : state_(std::make_unique<State>(std::move(options), reporter)) {}

Client::~Client() {
    state_->services.stop.request_stop();
}

const Options& Client::options() const noexcept {
    return state_->services.options;
}

const wheel::Cache& Client::cache() const noexcept {
    return state_->services.cache;
}

const wheel::Store& Client::store() const noexcept {
    return state_->services.store;
}

void Client::add_credentials(const Location& location) {
    state_->services.http.credentials().remember(location.url_with_credentials());
}

bool Client::prefetch_page(const Location& location, const spec::PackageName& project) {
    auto key = page_key(location, project);
    const auto progress = state_->pages.mention(key);
    if (progress == Progress::New) {
        state_->prefetchers.post([&state = *state_, key = std::move(key), location, project] {
            state.pages.prepare(key, [&] { return state.page_reader.read(location, project); });
        });
    }
    return progress == Progress::Settled;
}

const Page& Client::page(const Location& location, const spec::PackageName& project) {
    return state_->pages.get(page_key(location, project), [&] { return state_->page_reader.read(location, project); });
}

bool Client::prefetch_metadata(const File& wheel) {
    const auto progress = state_->metadata.mention(wheel.url);
    if (progress == Progress::New) {
        state_->prefetchers.post([&state = *state_, wheel] {
            state.metadata.prepare(wheel.url, [&] { return read_metadata(state.services, wheel); });
        });
    }
    return progress == Progress::Settled;
}

const base::Result<spec::CoreMetadata>& Client::metadata(const File& wheel) {
    return state_->metadata.get(wheel.url, [&] { return read_metadata(state_->services, wheel); });
}

std::uint64_t Client::wait_for_arrival(std::uint64_t seen) {
    std::unique_lock lock(state_->mutex);
    wait_until(state_->arrived, lock, state_->services.stop.get_token(), [&] { return state_->arrivals > seen; });
    return state_->arrivals;
}

std::vector<wheel::StoredWheel> Client::fetch_wheels(const std::vector<Wanted>& wheels) {
    return state_->fetcher.fetch_wheels(wheels);
}

std::vector<Downloaded> Client::download(const std::vector<Wanted>& files) {
    return state_->fetcher.download(files);
}

std::string Client::text(std::string_view url) {
    auto& services = state_->services;
    if (const auto path = services.http.local_path(url)) {
        return base::read_text_file(*path);
    }
    const auto digest = [&](const Response& response) -> Digested {
        if (!response.succeeded()) {
            throw status_error(url, response.status);
        }
        auto text = base::decode_text(response.body).value();
        const bool has_credentials = base::without_credentials(text) != text;
        return {std::move(text), !has_credentials};
    };
    return services.responses.get(
        {.request = {.url = std::string(url), .stop = services.stop.get_token()}, .variant = "text", .digest = digest});
}

} // namespace rwheel::index
