#include "cli/output/console.h"

#include "base/os/console.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::cli {
namespace {

using base::Stream;

constexpr auto frame_time = std::chrono::milliseconds(80);
constexpr std::size_t most_bars = 6;
/// A pipe hears only of downloads that may take a while.
constexpr std::uint64_t notable_size = std::uint64_t{5} << 20U;

std::string safe(std::string_view text) {
    return base::printable(base::redacted(base::replace_all(text, "\r\n", "\n")));
}

/// Data such as a lock must still lead to its files.
std::string safe_data(std::string_view text) {
    return base::printable(base::concealed(base::replace_all(text, "\r\n", "\n")));
}

bool is_set(std::string_view variable) {
    return !base::variable(variable).value_or("").empty();
}

} // namespace

Console::Console() {
    configure({});
}

Console::~Console() {
    clear_live_lines();
}

void Console::configure(const ConsoleOptions& options) {
    const bool terminal = base::terminal_width(Stream::Errors).has_value();
    verbosity_ = options.verbosity;
    color_ = options.color.value_or(!is_set("NO_COLOR") && (terminal || is_set("FORCE_COLOR")));
    live_ = terminal && options.progress && verbosity_ >= Verbosity::Normal;
    if (options.log) {
        base::create_directories(options.log->parent_path());
        log_ = base::File::open_to_update(*options.log);
    }
}

void Console::print(std::string_view data) {
    write_output(safe_data(data));
}

void Console::write_output(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    clear_live_lines();
    lost_output_ = !base::write_to(Stream::Output, text) || lost_output_;
}

void Console::print_json(const base::Json& data) {
    // Text by text, since in a whole document one URL and a later `@` would look like a password.
    write_output(base::printable(data.with_texts(safe_data).dump()) + "\n");
}

void Console::say(std::string_view label, Style style, std::string_view text, Verbosity level) {
    const std::scoped_lock lock(mutex_);
    if (level > verbosity_ && !log_) {
        return;
    }
    const std::string clean = safe(text.ends_with('\n') ? text.substr(0, text.size() - 1) : text);
    if (level <= verbosity_) {
        redraw(fmt::format("{}{}\n", styled(safe(label), style, color_), clean));
    }
    if (log_) {
        const std::string line = fmt::format("{} {}{}\n", base::format_time(base::unix_time()), safe(label), clean);
        try {
            log_->write_at(log_->info().size, line);
        } catch (const base::Error& failure) {
            // A full disk under the log must not end a transaction, nor hide the error that is being told.
            log_.reset();
            warning(failure.message());
        }
    }
}

void Console::error(const base::Error& error) {
    const std::scoped_lock lock(mutex_);
    clear_live_lines();
    say("error: ", Style::Red, error.message(), Verbosity::Errors);
    for (const std::string_view line : base::split_lines(error.hint())) {
        // An indented line, such as a command to copy, belongs to the hint above it.
        say(line.starts_with(' ') ? "" : "hint: ", Style::Cyan, line, Verbosity::Errors);
    }
}

void Console::step(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    activity_.clear();
    const std::size_t verb = std::min(text.find(' '), text.size());
    say(text.substr(0, verb), Style::Bold, text.substr(verb));
}

void Console::activity(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    activity_ = safe(text.substr(0, text.find('\n')));
    redraw();
}

void Console::note(std::string_view text) {
    if (count_as_told(text)) {
        say("note: ", Style::Cyan, text);
    }
}

void Console::warning(std::string_view text) {
    if (count_as_told(text)) {
        say("warning: ", Style::Yellow, text, Verbosity::Warnings);
    }
}

bool Console::count_as_told(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    return told_.emplace(text).second;
}

void Console::forget_told() {
    const std::scoped_lock lock(mutex_);
    told_.clear();
}

void Console::detail(std::string_view text) {
    say("detail: ", Style::Dim, text, Verbosity::Details);
}

void Console::download_advanced(std::string_view name, std::uint64_t done, std::optional<std::uint64_t> total) {
    const std::scoped_lock lock(mutex_);
    const Progress::Time now = std::chrono::steady_clock::now();
    auto found = downloads_.find(name);
    if (found == downloads_.end()) {
        found = downloads_.emplace(name, Progress(safe(short_name(name)), done, now)).first;
    }
    Progress& progress = found->second;
    if (!live_ && !progress.total() && total >= notable_size) {
        say("Downloading", Style::Bold, fmt::format(" {} ({})", progress.name(), base::format_bytes(*total)));
    }
    progress.advance(done, total, now);
    if (now - drawn_at_ >= frame_time) {
        redraw();
    }
}

void Console::download_ended(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = downloads_.find(name); found != downloads_.end()) {
        downloads_.erase(found);
        redraw();
    }
}

std::vector<std::string> Console::live_lines() const {
    const auto width = static_cast<std::size_t>(std::max(base::terminal_width(Stream::Errors).value_or(80), 2));
    std::vector<const Progress*> largest;
    largest.reserve(downloads_.size());
    for (const auto& [name, progress] : downloads_) {
        largest.push_back(&progress);
    }
    std::ranges::stable_sort(largest, std::greater{}, &Progress::total);

    std::vector<std::string> lines;
    if (!activity_.empty()) {
        lines.push_back(styled(first_columns(activity_ + "...", width - 1), Style::Dim, color_));
    }
    for (std::size_t i = 0; i < std::min(largest.size(), most_bars); ++i) {
        lines.push_back(largest[i]->line(width, color_));
    }
    if (largest.size() > most_bars) {
        lines.emplace_back(first_columns(fmt::format("and {} more", largest.size() - most_bars), width - 1));
    }
    return lines;
}

void Console::redraw(std::string_view text) {
    std::string frame = lines_drawn_ > 0 ? fmt::format("\r\x1b[{}A\x1b[J", lines_drawn_) : "";
    frame += text;
    const std::vector<std::string> lines = live_ ? live_lines() : std::vector<std::string>{};
    for (const std::string& line : lines) {
        frame += line + "\n";
    }
    lines_drawn_ = lines.size();
    drawn_at_ = std::chrono::steady_clock::now();
    base::write_to(Stream::Errors, frame);
}

void Console::clear_live_lines() {
    activity_.clear();
    downloads_.clear();
    redraw();
}

} // namespace rwheel::cli
