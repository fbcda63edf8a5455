#include "env/transaction/journal.h"

#include "fuzz.h"
#include "support/cpython.h"

using namespace rwheel;
using env::Journal;

namespace {

const env::Environment& environment() {
    static const auto target = test::cpython(*spec::Version::parse("3.12"), *spec::Platform::parse("linux"));
    static const auto environment = env::Environment::in_folder({.target = target}, "/venv");
    return environment;
}

std::optional<Journal> parse(std::string_view text) try {
    return Journal::parse(text, environment());
} catch (const base::Error&) {
    return std::nullopt;
}

/// As the system reads it, which is up to the first NUL.
bool is_inside(const std::string& path) {
    const base::Path& root = environment().root();
    const base::Path whole = base::absolute_path(root / base::to_path(path.substr(0, path.find('\0'))));
    return whole != root && base::is_within(whole, root);
}

} // namespace

void check_input(std::string_view input) {
    const auto journal = parse(input);
    if (!journal) {
        return;
    }
    require(is_inside(journal->folder), "the work folder is inside the environment");
    for (const env::Swap& swap : journal->swaps) {
        require(is_inside(swap.path), "nothing outside the environment moves");
    }
    const auto again = parse(journal->to_string());
    require(again && again->id == journal->id && again->folder == journal->folder && again->swaps == journal->swaps,
            "a journal reads back");
}
