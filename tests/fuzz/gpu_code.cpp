#include "wheel/gpu_code/gpu_code.h"

#include "base/text/text.h"
#include "fuzz.h"
#include "support/text_source.h"

using namespace rwheel;

void check_input(std::string_view input) {
    test::TextSource source(input);
    const wheel::Binary binary = wheel::Binary::read(source);
    for (const auto& [target, count] : binary.kernels) {
        require(count > 0 && target.size() <= 32 && target == base::printable(target), "a target is safe to print");
    }
    for (const auto* names : {&binary.imports, &binary.mentions}) {
        for (const std::string& name : *names) {
            require(name == base::printable(name), "a library's name is safe to print");
        }
    }
}
