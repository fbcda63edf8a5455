#include "spec/requirement_lines.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/characters.h"

#include <algorithm>
#include <utility>

namespace rwheel::spec {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::string_view without_comment(std::string_view line) {
    std::size_t mark = line.find('#');
    const auto follows_space = [&] {
        const std::string_view before = line.substr(0, mark);
        return before.empty() || !before.ends_with(trim_unicode(before)) || trim_unicode(before).empty();
    };
    while (mark != npos && !follows_space()) {
        mark = line.find('#', mark + 1);
    }
    return line.substr(0, mark);
}

/// Where the first option at or after `from` starts. A quote that is never closed is an ordinary character.
std::size_t find_option(std::string_view text, std::size_t from) {
    for (std::size_t i = from; i < text.size(); ++i) {
        const bool starts_word = i == 0 || is_blank(text[i - 1]);
        if (is_quote(text[i]) && (starts_word || text[i - 1] == '=') && text.find(text[i], i + 1) != npos) {
            i = text.find(text[i], i + 1);
        } else if (text[i] == '-' && starts_word && (i == 0 || (i + 1 < text.size() && !is_blank(text[i + 1])))) {
            return i;
        }
    }
    return text.size();
}

} // namespace

std::vector<LogicalLine> LogicalLine::split(std::string_view file_text, const RequirementsReader& reader) {
    std::vector<LogicalLine> statements;
    LogicalLine current;
    const auto finish = [&] {
        if (LogicalLine done = std::exchange(current, {}); !trim_unicode(done.text_).empty()) {
            base::remember_variables(done.written_, reader.variable);
            statements.push_back(std::move(done));
        }
    };
    std::size_t number = 0;
    for (const std::string_view raw : base::split_lines(file_text)) {
        // Files that were joined keep the mark of each.
        const std::string_view line = without_byte_order_mark(raw);
        const std::string_view code = without_comment(line);
        const std::size_t last = code.find_last_not_of(" \t");
        const bool continues = last != npos && code[last] == '\\';
        current.append(line, continues ? last : code.size(), ++number, reader);
        if (!continues) {
            finish();
        }
    }
    finish();
    return statements;
}

void LogicalLine::append(std::string_view line, std::size_t length, std::size_t number,
                         const RequirementsReader& reader) {
    const std::string_view code = line.substr(0, length);
    std::size_t done = 0;
    const auto copy_to = [&](std::size_t end) {
        pieces_.push_back({text_.size(), line, number, done});
        text_ += code.substr(done, end - done);
    };
    for (const base::VariableUse& use : base::find_variables(code, reader.variable)) {
        copy_to(use.offset);
        text_ += use.value;
        done = use.offset + use.length;
    }
    written_ += code;
    copy_to(code.size());
}

base::Error LogicalLine::explain(const SyntaxError& error, std::string_view file) const {
    const Piece& piece = *std::prev(std::ranges::upper_bound(pieces_, error.offset, {}, &Piece::start));
    const std::size_t offset = std::min(piece.offset + error.offset - piece.start, piece.line.size());
    const bool quotes_a_value = text_ != written_ && !error.problem.starts_with("expected");
    return SyntaxError{quotes_a_value ? "this is not valid once its variables are filled in" : error.problem, offset,
                       error.hint, error.is_unsupported}
        .shown_in(piece.line)
        .within(fmt::format("{}:{}:{}", file, piece.line_number, column_at(piece.line, offset)));
}

Statement Statement::split(std::string_view text) {
    text = trim_unicode(text);
    std::size_t start = find_option(text, 0);
    Statement statement{.requirement = base::trim(text.substr(0, start))};
    while (start < text.size()) {
        const std::size_t end = find_option(text, start + 1);
        const std::string_view option = text.substr(start, end - start);
        const std::size_t length = std::min(option.starts_with("--") ? option.find_first_of(" \t=") : 2, option.size());
        std::string_view value = base::trim(option.substr(length));
        value.remove_prefix(value.starts_with('=') ? 1 : 0);
        statement.options.push_back({option.substr(0, length), base::trim(value)});
        start = end;
    }
    return statement;
}

std::string unquoted(std::string_view value) {
    const std::string_view inside = without_quotes(value);
    return inside != value ? std::string(inside) : base::replace_all(value, "\\ ", " ");
}

} // namespace rwheel::spec
