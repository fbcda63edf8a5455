#pragma once

#include "spec/requirements_file.h"
#include "spec/syntax_error.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// The lexical side of requirements files: continuations, comments, variables and words.
namespace rwheel::spec {

/// One statement, which may span several lines of the file.
class LogicalLine {
public:
    /// The statements of a file, which must outlive them.
    static std::vector<LogicalLine> split(std::string_view file_text, const RequirementsReader& reader);

    /// Without comments, and with variables filled in.
    [[nodiscard]] std::string_view text() const noexcept { return text_; }
    [[nodiscard]] std::size_t number() const { return pieces_.front().line_number; }
    /// Shows the line as it stands in the file, so that no variable's value is printed.
    [[nodiscard]] base::Error explain(const SyntaxError& error, std::string_view file) const;

private:
    /// From `start` on, the statement's text comes from `offset` in `line`.
    struct Piece {
        std::size_t start;
        std::string_view line;
        std::size_t line_number;
        std::size_t offset;
    };

    void append(std::string_view line, std::size_t length, std::size_t number, const RequirementsReader& reader);

    std::string text_;
    /// Before variables were filled in.
    std::string written_;
    std::vector<Piece> pieces_;
};

/// `-r file`, `--hash=sha256:...` or `--pre`, as parts of a statement's text.
struct OptionText {
    std::string_view name;
    /// All up to the next option, so a path needs no quotes for its spaces.
    std::string_view value;
};

struct Statement {
    /// What stands before the first option.
    std::string_view requirement;
    std::vector<OptionText> options;

    static Statement split(std::string_view text);
};

/// An option's value without the quotes, or the `\` before spaces, that a shell would need.
std::string unquoted(std::string_view value);

} // namespace rwheel::spec
