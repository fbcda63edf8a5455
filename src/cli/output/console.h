#pragma once

#include "base/error.h"
#include "base/fs/file.h"
#include "base/reporter.h"
#include "base/text/json.h"
#include "cli/output/progress.h"

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace rwheel::cli {

/// The values are ANSI's.
enum class Style { Bold = 1, Dim = 2, Red = 31, Green = 32, Yellow = 33, Cyan = 36 };

inline std::string styled(std::string_view text, Style style, bool color) {
    return color ? "\x1b[" + std::to_string(static_cast<int>(style)) + "m" + std::string(text) + "\x1b[0m"
                 : std::string(text);
}

enum class Verbosity { Errors, Warnings, Normal, Details };

struct ConsoleOptions {
    Verbosity verbosity = Verbosity::Normal;
    /// Nothing leaves it to the terminal, `NO_COLOR` and `FORCE_COLOR`.
    std::optional<bool> color;
    bool progress = true;
    std::optional<base::Path> log;
};

/// All that rwheel prints: data on stdout, and messages on stderr, where a terminal also gets progress bars below them.
/// Every text loses its secrets and control characters on the way.
class Console final : public base::Reporter {
public:
    Console();
    ~Console() override;

    void configure(const ConsoleOptions& options);
    [[nodiscard]] Verbosity verbosity() const noexcept { return verbosity_; }

    void print(std::string_view data);
    void print_json(const base::Json& data);
    /// Whether the disk that stdout goes to was too full for some of it.
    [[nodiscard]] bool lost_output() const noexcept { return lost_output_; }
    /// A message that starts with `label` in `style`.
    void say(std::string_view label, Style style, std::string_view text, Verbosity level = Verbosity::Normal);
    void error(const base::Error& error);
    /// A note or a warning is shown once. False if this one has been.
    bool count_as_told(std::string_view text);
    void forget_told();

    void step(std::string_view text) override;
    void activity(std::string_view text) override;
    void note(std::string_view text) override;
    void warning(std::string_view text) override;
    void detail(std::string_view text) override;
    void download_advanced(std::string_view name, std::uint64_t done, std::optional<std::uint64_t> total) override;
    void download_ended(std::string_view name) override;

private:
    void write_output(std::string_view text);
    /// Writes `text` where the bars were, and them below it.
    void redraw(std::string_view text = {});
    [[nodiscard]] std::vector<std::string> live_lines() const;
    void clear_live_lines();

    std::recursive_mutex mutex_;
    Verbosity verbosity_ = Verbosity::Normal;
    bool color_ = false;
    bool live_ = false;
    bool lost_output_ = false;
    std::optional<base::File> log_;

    std::set<std::string> told_;
    std::string activity_;
    std::map<std::string, Progress, std::less<>> downloads_;
    std::size_t lines_drawn_ = 0;
    Progress::Time drawn_at_;
};

} // namespace rwheel::cli
