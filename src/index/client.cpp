#include "index/client.h"

#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "index/files/fetcher.h"
#include "index/files/metadata_reader.h"
#include "index/pages/page_reader.h"

#include <algorithm>
#include <cctype>

namespace rwheel::index {
namespace {

std::string page_key(const Location& location, const spec::PackageName& project) {
    return location.url() + (location.is_flat() ? " flat" : "") +
           (location.forbidden_means_absent() ? " public " : " ") + project.to_string();
}

} // namespace

struct Client::State {
    State(Options options, base::Reporter& reporter) : parts(std::move(options), reporter) {}

    void count_arrival() {
        const std::scoped_lock guard(mutex);
        ++arrivals;
        arrived.notify_all();
    }

    /// `make_reader` gives a function of a `Reach` that can outlive the call. True if the value is there already.
    template <typename Value, typename MakeReader>
    bool prefetch(OnceMap<Value>& values, const std::string& key, const MakeReader& make_reader) {
        const auto progress = values.mention(key);
        if (progress == Progress::New) {
            cache_readers.post([this, &values, key, read = make_reader()] {
                if (!values.prepare(key, std::bind_front(std::cref(read), Reach::Cache))) {
                    fetchers.post([&values, key, read] { values.prepare(key, std::bind_front(read, Reach::Network)); });
                }
            });
        }
        return progress == Progress::Done;
    }

    ClientParts parts;
    PageReader page_reader{parts};
    Fetcher fetcher{parts};
    std::mutex mutex;
    std::condition_variable_any arrived;
    std::uint64_t arrivals = 0;
    OnceMap<Listing> pages{[this] { count_arrival(); }};
    OnceMap<base::Result<spec::CoreMetadata>> metadata{[this] { count_arrival(); }};
    // Last, so that their tasks end before what they use.
    /// These threads mostly wait for the network.
    base::ThreadPool fetchers{max_requests_per_host};
    /// A read from the cache costs less than waking a thread, so few threads take them in runs, and whoever waits
    /// helps.
    base::ThreadPool cache_readers{std::min(base::processor_count() - 1, 4U)};
};

Client::Client(Options options, base::Reporter& reporter)
    : state_(std::make_unique<State>(std::move(options), reporter)) {}

Client::~Client() {
    state_->parts.stop.request_stop();
}

const wheel::Cache& Client::cache() const noexcept {
    return state_->parts.cache;
}

const wheel::Store& Client::store() const noexcept {
    return state_->parts.store;
}

void Client::add_named_index(std::string_view name, std::string_view url) {
    std::string prefix = "UV_INDEX_";
    std::ranges::transform(name, std::back_inserter(prefix), [](unsigned char letter) {
        return std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
    });
    Login login{base::variable(prefix + "_USERNAME").value_or(""), base::variable(prefix + "_PASSWORD").value_or("")};
    if (const auto address = Url::parse(url); address && !(login.user.empty() && login.password.empty())) {
        state_->parts.http.credentials().remember(address->as_folder(), std::move(login),
                                                  Credentials::Source::Variables);
    }
}

void Client::add_stored_login(std::string_view url, Login login) {
    if (const auto address = Url::parse(url)) {
        state_->parts.http.credentials().remember(*address, std::move(login), Credentials::Source::Store);
    }
}

void Client::add_credentials(const Location& location) {
    state_->parts.http.credentials().remember(location.address());
}

bool Client::prefetch_page(const Location& location, const spec::PackageName& project) {
    return state_->prefetch(state_->pages, page_key(location, project), [&] {
        return std::bind_front(&PageReader::read, &state_->page_reader, location, project);
    });
}

const Listing& Client::page(const Location& location, const spec::PackageName& project) {
    return state_->pages.get(page_key(location, project),
                             [&] { return state_->page_reader.read(location, project, Reach::Network); });
}

bool Client::prefetch_metadata(const File& wheel) {
    return state_->prefetch(state_->metadata, wheel.url,
                            [&] { return std::bind_front(read_metadata, std::ref(state_->parts), wheel); });
}

const base::Result<spec::CoreMetadata>& Client::metadata(const File& wheel) {
    return state_->metadata.get(wheel.url, [&] { return read_metadata(state_->parts, wheel, Reach::Network); });
}

std::uint64_t Client::arrivals() const {
    const std::scoped_lock guard(state_->mutex);
    return state_->arrivals;
}

std::uint64_t Client::wait_for_arrival(std::uint64_t seen) {
    state_->cache_readers.help();
    std::unique_lock lock(state_->mutex);
    wait_until(state_->arrived, lock, state_->parts.stop.get_token(), [&] { return state_->arrivals > seen; });
    return state_->arrivals;
}

FileSize Client::size_of(const Wanted& wanted, bool may_ask) {
    return state_->fetcher.size_of(wanted, may_ask);
}

void Client::look_in(EnvironmentList environments) {
    state_->parts.copies.add_environments(std::move(environments));
}

std::vector<Copy> Client::copies_of(const spec::PackageName& name) {
    return state_->parts.copies.of(name);
}

std::vector<wheel::StoredWheel> Client::fetch_wheels(const std::vector<Wanted>& wheels, const OnArrival& on_arrival) {
    return state_->fetcher.fetch_wheels(wheels, on_arrival);
}

std::vector<Downloaded> Client::download(const std::vector<Wanted>& files) {
    return state_->fetcher.download(files);
}

std::string Client::text(std::string_view url) {
    auto& parts = state_->parts;
    if (const auto path = parts.http.local_path(url)) {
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
    return *parts.responses.get(
        {.request = {.url = std::string(url), .stop = parts.stop.get_token()}, .variant = "text", .digest = digest},
        Reach::Network);
}

} // namespace rwheel::index
