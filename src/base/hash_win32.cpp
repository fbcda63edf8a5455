#include "base/hash.h"

#include "base/error.h"
#include "base/os/support_win32.h"
#include "base/text/format.h"

#include <bcrypt.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <mutex>

namespace rwheel::base {
namespace {

/// Opening a provider is slow, so each stays open. Null if Windows lacks the algorithm.
BCRYPT_ALG_HANDLE provider_of(std::string_view algorithm) {
    // Windows's names are hashlib's, in capitals.
    std::wstring name;
    for (const unsigned char c : algorithm) {
        name += c == '_' ? L'-' : static_cast<wchar_t>(std::toupper(c));
    }
    static std::mutex mutex;
    static std::map<std::wstring, BCRYPT_ALG_HANDLE> providers;
    const std::scoped_lock lock(mutex);
    BCRYPT_ALG_HANDLE& provider = providers[name];
    if (provider == nullptr) {
        BCryptOpenAlgorithmProvider(&provider, name.c_str(), nullptr, 0);
    }
    return provider;
}

} // namespace

struct Hasher::Context {
    std::unique_ptr<void, decltype(&BCryptDestroyHash)> state{nullptr, BCryptDestroyHash};
};

Hasher::Hasher(std::string_view algorithm) : context_(std::make_unique<Context>()) {
    BCRYPT_HASH_HANDLE state = nullptr;
    if (BCryptCreateHash(provider_of(algorithm), &state, nullptr, 0, nullptr, 0, 0) != 0) {
        throw bad_input(fmt::format("unknown hash algorithm `{}`", algorithm), "use sha256, sha384 or sha512");
    }
    context_->state.reset(state);
}

Hasher::Hasher(Hasher&&) noexcept = default;
Hasher::~Hasher() = default;

void Hasher::update(std::string_view bytes) {
    while (!bytes.empty()) {
        const ULONG count = win32::one_call(bytes.size());
        BCryptHashData(context_->state.get(), reinterpret_cast<PUCHAR>(const_cast<char*>(bytes.data())), count, 0);
        bytes.remove_prefix(count);
    }
}

Digest Hasher::finish() {
    ULONG size = 0;
    ULONG written = 0;
    BCryptGetProperty(context_->state.get(), BCRYPT_HASH_LENGTH, reinterpret_cast<PUCHAR>(&size), sizeof size, &written,
                      0);
    std::string bytes(size, '\0');
    BCryptFinishHash(context_->state.get(), reinterpret_cast<PUCHAR>(bytes.data()), size, 0);
    return Digest(std::move(bytes));
}

} // namespace rwheel::base
