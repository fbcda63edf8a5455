#include "cli/consent.h"

#include "base/os/console.h"
#include "base/text/format.h"
#include "base/text/text.h"

namespace rwheel::cli {

bool may_ask(const Session& session) {
    return base::is_interactive() && !session.wants_json();
}

bool agrees(Console& console, std::string_view question, bool is_aside) {
    const auto show = [&](const std::string& text) {
        is_aside ? console.say("", Style::Bold, text, Verbosity::Errors) : console.print(text);
    };
    // Enter alone is no answer: it may have been pressed while the plan was being made.
    for (show("\n");;) {
        show(fmt::format("{} [y/n] ", question));
        const std::string answer = base::to_lower(base::trim(base::read_answer().value_or("n")));
        if (answer == "y" || answer == "yes" || answer == "n" || answer == "no") {
            show("\n");
            return answer.starts_with('y');
        }
    }
}

} // namespace rwheel::cli
